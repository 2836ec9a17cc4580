version: 1
name: grid
description: Length by depth. Shows where a model stops finding the needle.
seed: 1
pass_rate: 0.8
shape: lookup
haystack: documents
lengths: [1k, 2k, 4k, 8k, 16k, 32k]
depths: [0, 25, 50, 75, 100]
samples: 3
