# Needs `pip install openai` and OPENAI_API_KEY. Then, in this folder: tp run
name: openai-example
cmd: python3 solve.py
tasks:
  needle:
    source: ../../tasks/core_needle_in_haystack
    # In a repo of your own, paste the git URL, with the address that you cloned and a commit:
    # source: git+https://github.com/OWNER/needlework@main#subdirectory=tasks/core_needle_in_haystack
