# This repo as a trap solution, bound to its own tasks:
#   NEEDLEWORK_MODEL=anthropic/claude-haiku-4-5 tp run
name: needlework
cmd: sh -c 'PATH="$PWD/.venv/bin:$PATH" exec needlework solve'
setup_cmd: make setup
tasks:
  core:
    source: tasks/core_needle_in_haystack
  hard:
    source: tasks/hard
  rules:
    source: tasks/rules
