# Three lookups, from easy to hard, in texts short enough for small models on a CPU.
version: 1
name: small_models
seed: 1
decide_by_skill: true
lengths: [500]
depths: [10, 30, 50, 70, 90]
groups:
  - {category: alone, shape: lookup}
  - {category: decoys, shape: lookup, settings: {decoys: 4}}
  - {category: twins, shape: lookup, settings: {decoys: 15, twins: 15}}
