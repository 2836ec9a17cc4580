# needlework run examples/own_needles.yaml --corpus path/to/your/documents -m MODEL
version: 1
name: own_needles
lengths: [4k, 16k]
depths: [10, 50, 90]
samples: 2
needles:
  - name: indemnity
    text: The indemnification cap for this agreement is USD 2.5 million.
    question: What is the indemnification cap for this agreement?
    answers: [USD 2.5 million, 2.5 million, "2,500,000"]
