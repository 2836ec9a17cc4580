version: 1
name: hard
description: Nine shapes, most of which find-in-page cannot pass.
published: true
seed: 1
pass_rate: 0.8
# Find-in-page solves lookup and absent, so they have the fewest cases.
groups:
  - {shape: lookup, lengths: 16k, settings: {decoys: 199, twins: 3}}
  - {shape: lookup, lengths: 8k, settings: {decoys: 47, twins: 3, values: word}}
  - {shape: lookup, lengths: 4k, settings: {decoys: 23, twins: 3, values: uuid}}

  - {shape: absent, lengths: [4k, 8k], settings: {decoys: 14}}

  - {shape: multi_needle, lengths: [4k, 8k], settings: {needles: 3}}
  - {shape: multi_needle, lengths: [4k, 8k], settings: {needles: 5, ask: all}}
  - {shape: multi_needle, lengths: [4k, 8k, 32k], settings: {needles: 10}}

  - {shape: combine, lengths: [4k, 6k, 8k], settings: {needles: 6, decoys: 14}}
  - {shape: combine, lengths: [4k, 6k, 8k, 16k], settings: {needles: 10, decoys: 20}}

  - {shape: chain, lengths: [4k, 8k], settings: {hops: 2, decoys: 9}}
  - {shape: chain, lengths: [4k, 8k, 32k], settings: {hops: 4, decoys: 9}}
  - {shape: chain, lengths: [4k, 8k], settings: {hops: 8, decoys: 9}}

  - {shape: count, lengths: [4k, 6k, 8k], settings: {times: 3, top: 2, decoys: 6}}
  - {shape: count, lengths: [4k, 6k, 8k, 16k], settings: {times: 5, top: 3, decoys: 6}}

  - {shape: implied, lengths: 4k, samples: 2, settings: {decoys: 7}}
  - {shape: implied, lengths: [4k, 5k, 6k, 8k, 16k], settings: {decoys: 13}}

  - {shape: ordinal, lengths: [4k, 6k, 8k], settings: {statements: 8}}
  - {shape: ordinal, lengths: [4k, 6k, 8k, 32k], settings: {statements: 16}}

  - {shape: amended, lengths: [4k, 6k, 8k], settings: {withdrawn: 4, superseded: 3}}
  - {shape: amended, lengths: [4k, 6k, 8k, 16k], settings: {withdrawn: 8, superseded: 4}}
