# Made by `python -m builder`. Edit the spec, not this file.
name: core_needle_in_haystack
judge:
  cmd: python3 -B ../../judges judge
grader:
  cmd: python3 -B ../../judges grade 0.8
cases:
- id: clean_a
  tags:
  - retrieval_clean
- id: clean_b
  tags:
  - retrieval_clean
- id: clean_c
  tags:
  - retrieval_clean
- id: clean_d
  tags:
  - retrieval_clean
- id: clean_e
  tags:
  - retrieval_clean
- id: api_reference
  tags:
  - retrieval_long_doc_precision
- id: employee_handbook
  tags:
  - retrieval_long_doc_precision
- id: product_manual
  tags:
  - retrieval_long_doc_precision
- id: retention_policy
  tags:
  - retrieval_long_doc_precision
- id: service_tos
  tags:
  - retrieval_long_doc_precision
- id: api_tiers
  tags:
  - retrieval_topic_distractors
- id: deploy_environments
  tags:
  - retrieval_topic_distractors
- id: insurance_plans
  tags:
  - retrieval_topic_distractors
- id: library_memberships
  tags:
  - retrieval_topic_distractors
- id: shipping_methods
  tags:
  - retrieval_topic_distractors
