model_list:
  - model_name: small-1
    litellm_params: &stand_in
      model: hosted_vllm/stand-in
      api_base: os.environ/MODEL_URL
      api_key: none
      use_chat_completions_api: true
  - model_name: large-1
    litellm_params: *stand_in
  - model_name: no-price
    litellm_params: *stand_in
  - model_name: voice-1
    litellm_params:
      <<: *stand_in
      model: openai/stand-in
  - model_name: large-down
    litellm_params:
      <<: *stand_in
      model: hosted_vllm/down

router_settings:
  num_retries: 0
  disable_cooldowns: true
  fallbacks:
    - large-down: [small-1]

litellm_settings:
  callbacks: budgets.callback

general_settings:
  custom_auth: budgets.authenticate
