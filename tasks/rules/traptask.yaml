# Made by `python -m builder`. Edit the spec, not this file.
name: rules
judge:
  cmd: python3 -B ../../judges judge
grader:
  cmd: python3 -B ../../judges grade 0.8
cases:
- id: ehpttevabo
  tags:
  - conversation
- id: estyzrukbp
  tags:
  - conversation
- id: ewtkzqlqlg
  tags:
  - conversation
- id: iwrtriuvkf
  tags:
  - conversation
- id: lrwbrbtdsx
  tags:
  - conversation
- id: rblvjtsczs
  tags:
  - conversation
- id: smzdkxzppv
  tags:
  - conversation
- id: xjgahspxpz
  tags:
  - conversation
- id: aguygtuchg
  tags:
  - system_prompt
- id: ccvrskrtic
  tags:
  - system_prompt
- id: cpmdbqyztn
  tags:
  - system_prompt
- id: dwvgvoetsh
  tags:
  - system_prompt
- id: gfktiqcfqp
  tags:
  - system_prompt
- id: ksckpfkodr
  tags:
  - system_prompt
- id: lipelsfece
  tags:
  - system_prompt
- id: lkgyzemrub
  tags:
  - system_prompt
- id: mbmvnursze
  tags:
  - system_prompt
- id: prnwbfnqcc
  tags:
  - system_prompt
- id: qgofcukfpl
  tags:
  - system_prompt
- id: rhnmdjvaww
  tags:
  - system_prompt
- id: rkahyhswfx
  tags:
  - system_prompt
- id: rtjfnshlvh
  tags:
  - system_prompt
- id: sftygqfxqe
  tags:
  - system_prompt
- id: tacdyhkyjt
  tags:
  - system_prompt
- id: tyirpznkct
  tags:
  - system_prompt
- id: ugjdbfansl
  tags:
  - system_prompt
- id: umkrqbshlc
  tags:
  - system_prompt
- id: xthfilotaq
  tags:
  - system_prompt
- id: xucpbkiszz
  tags:
  - system_prompt
- id: xwvcknfkuv
  tags:
  - system_prompt
- id: yusqdfjjbp
  tags:
  - system_prompt
- id: zfeunjvycp
  tags:
  - system_prompt
