version: 1
name: rules
description: Where to put an instruction so that it is still followed.
published: true
seed: 1
pass_rate: 0.8
shape: rule
lengths: 8k
samples: 8
groups:
  - {category: system_prompt, haystack: system_prompt, depths: [0, 50, 100]}
  - {category: conversation, haystack: conversation, depths: 10}
