# Each shape at its easiest, for a small model: needlework run examples/shapes_at_1k.yaml -m MODEL
version: 1
name: shapes_at_1k
lengths: 1k
samples: 2
groups:
  - {shape: lookup, settings: {decoys: 7, twins: 1}}
  - {shape: multi_needle, settings: {needles: 2, rivals: 1}}
  - {shape: combine, settings: {needles: 2, decoys: 2}}
  - {shape: chain, settings: {hops: 1, decoys: 2}}
  - {shape: count, settings: {times: 2, top: 2, decoys: 2}}
  - {shape: implied, settings: {decoys: 3}}
  - {shape: ordinal, settings: {statements: 3, rivals: 1}}
  - {shape: amended, settings: {withdrawn: 1, superseded: 1, rivals: 0}}
  - {shape: absent, settings: {decoys: 3, twins: 1}}
  - {category: rule_in_prompt, shape: rule, haystack: system_prompt, settings: {rivals: 2}}
  - {category: rule_in_chat, shape: rule, haystack: conversation, settings: {rivals: 2}}
