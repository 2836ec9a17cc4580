"""From stored replies to verdicts, figures and findings, and from those to what is shown."""
