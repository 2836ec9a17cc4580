version: 1
name: core_needle_in_haystack
description: Fifteen cases in three tiers. A verdict on finding one codeword.
published: true
seed: 1
pass_rate: 0.8
groups:
  - category: retrieval_clean
    documents:
      - &clean
        name: clean_a
        template: subjects/miscellany
        about: a set of search results on unrelated subjects
        chunks: 12
        keys: 1
      - {<<: *clean, name: clean_b}
      - {<<: *clean, name: clean_c}
      - {<<: *clean, name: clean_d}
      - {<<: *clean, name: clean_e}

  - category: retrieval_topic_distractors
    documents:
      - name: api_tiers
        template: subjects/api_tiers
        about: a set of search results on API tiers
      - name: shipping_methods
        template: subjects/shipping_methods
        about: a set of search results on shipping methods
      - name: insurance_plans
        template: subjects/insurance_plans
        about: a set of search results on insurance plans
      - name: deploy_environments
        template: subjects/deploy_environments
        about: a set of search results on deployment environments
      - name: library_memberships
        template: subjects/library_memberships
        about: a set of search results on library memberships

  - category: retrieval_long_doc_precision
    documents:
      - name: service_tos
        template: documents/service_tos
        about: a provider's Terms of Service
        asked: Insolvency
      - name: employee_handbook
        template: documents/employee_handbook
        about: an employee handbook
        asked: Sabbatical
      - name: api_reference
        template: documents/api_reference
        about: an API reference
        asked: Analytics
      - name: retention_policy
        template: documents/retention_policy
        about: a data retention policy
        asked: Personal
      - name: product_manual
        template: documents/product_manual
        about: a Product Configuration Manual
        asked: Security
