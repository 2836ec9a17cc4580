"""`python -m needlework` is the `needlework` command."""

from needlework.cli import main

if __name__ == "__main__":
    main()
