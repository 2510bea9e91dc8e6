# promtool test rules deploy/prometheus/alerts.test.yaml
# Each check lists every alert that is firing, so it also shows that the others are quiet.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: A healthy installation, with refusals, a brief outage and a failing tenant webhook
    interval: 1m
    input_series:
      - &alive
        series: 'weir_journal_lag_seconds{job="weir", instance="a"}'
        values: 0.3x70
      - series: 'up{job="weir", instance="a"}'
        values: 1x70
      - series: 'weir_build_info{job="weir", instance="a", version="1"}'
        values: 1x70
      - series: 'weir_store_up{job="weir", instance="a", store="redis"}'
        values: 1x9 0 1x60
      - series: 'weir_decisions_total{job="weir", instance="a", code="ok"}'
        values: 0+1000x70
      - series: 'weir_decisions_total{job="weir", instance="a", code="rate_limited"}'
        values: 0+1000x70
      - series: 'weir_decisions_total{job="weir", instance="a", code="unavailable"}'
        values: 0x9 50x60
      - series: 'weir_decisions_total{job="weir", instance="a", code="too_many_holds"}'
        values: 0x70
      - series: 'weir_degraded_decisions_total{job="weir", instance="a"}'
        values: 0x9 50x60
      - series: 'weir_clock_skew_seconds{job="weir", instance="a"}'
        values: -1x70
      - series: 'weir_uncommitted_batches_total{job="weir", instance="a"}'
        values: 0x9 50x60
      - series: 'weir_cap_usage_ratio{job="weir", instance="a", cap="holds"}'
        values: 0.7x70
      - series: 'weir_cap_usage_ratio{job="weir", instance="a", cap="backlog"}'
        values: 0.1x70
      - series: 'weir_webhooks_failing{job="weir", instance="a", owner="tenant"}'
        values: 3x70
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 70m
        exp_samples: []

  - name: The only process goes away
    interval: 1m
    input_series:
      - series: 'weir_journal_lag_seconds{job="weir", instance="a"}'
        values: 0 0 stale
      - series: 'weir_build_info{job="weir", instance="a", version="1"}'
        values: 1 1 stale
      - series: 'up{job="weir", instance="a"}'
        values: 1 1 0x10
      - series: 'up{job="other", instance="a"}'
        values: 0x12
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="WeirAbsent"}', value: 1 }
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - { labels: '{alertname="WeirAbsent"}', value: 1 }
          - { labels: '{alertname="WeirProcessDown"}', value: 1 }

  - name: Two processes lose Redis
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_store_up{job="weir", instance="a", store="redis"}'
        values: 1 0x20
      - series: 'weir_store_up{job="weir", instance="b", store="redis"}'
        values: 1 0x20
      - series: 'weir_store_up{job="weir", instance="a", store="postgres"}'
        values: 1x20
      - series: 'weir_decisions_total{job="weir", instance="a", code="ok"}'
        values: 0+900x20
      - series: 'weir_decisions_total{job="weir", instance="a", code="unavailable"}'
        values: 0+100x20
      - series: 'weir_degraded_decisions_total{job="weir", instance="a"}'
        values: 0+900x20
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - { labels: '{alertname="WeirStoreDown"}', value: 1 }
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - { labels: '{alertname="WeirStoreDown"}', value: 1 }
          - { labels: '{alertname="WeirCallsUnavailable"}', value: 1 }
          - { labels: '{alertname="WeirDecisionsDegraded"}', value: 1 }

  - name: Decisions are slow
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_decision_duration_seconds_bucket{job="weir", instance="a", le="0.1"}'
        values: 0+95x20
      - series: 'weir_decision_duration_seconds_bucket{job="weir", instance="a", le="1"}'
        values: 0+100x20
      - series: 'weir_decision_duration_seconds_bucket{job="weir", instance="a", le="+Inf"}'
        values: 0+100x20
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="WeirDecisionsSlow"}', value: 1 }

  - name: A process of another version is left behind, and its own late reports do not count
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_build_info{job="weir", instance="a", version="1"}'
        values: 1x70
      - series: 'weir_build_info{job="weir", instance="b", version="2"}'
        values: 1x70
      - series: 'weir_journal_lag_seconds{job="weir", instance="b"}'
        values: 0+60x70
    promql_expr_test:
      - expr: *firing
        eval_time: 59m
        exp_samples: []
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - { labels: '{alertname="WeirUpgradeUnfinished"}', value: 1 }

  - name: Usage stops reaching Postgres
    interval: 1m
    input_series:
      - series: 'weir_journal_lag_seconds{job="weir", instance="a"}'
        values: 0+60x20
      - series: 'weir_cap_usage_ratio{job="weir", instance="a", cap="backlog"}'
        values: 0+0.05x20
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="WeirReportsLate"}', value: 1 }
      - expr: *firing
        eval_time: 19m
        exp_samples:
          - { labels: '{alertname="WeirReportsLate"}', value: 1 }
          - { labels: '{alertname="WeirBacklogNearCap"}', value: 1 }

  - name: Redis loses its state, then damages an account and a journal entry
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_recoveries_total{job="weir", instance="a"}'
        values: 0 0 1x60
      - series: 'weir_damaged_accounts_total{job="weir", instance="a"}'
        values: 0x29 1x30
      - series: 'weir_unreadable_entries_total{job="weir", instance="a"}'
        values: 0x49 1x10
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="WeirBalancesRestored"}', value: 1 }
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 31m
        exp_samples:
          - { labels: '{alertname="WeirBalancesRestored"}', value: 1 }
      - expr: *firing
        eval_time: 51m
        exp_samples:
          - { labels: '{alertname="WeirUsageSetAside"}', value: 1 }

  - name: A clock is behind
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_clock_skew_seconds{job="weir", instance="a"}'
        values: -30x20
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="WeirClockSkewed"}', value: 1 }

  - name: The platform's webhook keeps failing
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_webhooks_failing{job="weir", instance="a", owner="platform"}'
        values: 1x40
    promql_expr_test:
      - expr: *firing
        eval_time: 29m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="WeirWebhooksFailing"}', value: 1 }

  - name: A tenant nears a cap, then meets it
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_cap_usage_ratio{job="weir", instance="a", cap="holds"}'
        values: 0.9x9 1x10
      - series: 'weir_decisions_total{job="weir", instance="a", code="too_many_holds"}'
        values: 0x9 5+5x10
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="WeirTenantNearCap"}', value: 1 }
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="WeirTenantNearCap"}', value: 1 }
          - { labels: '{alertname="WeirTenantAtCap"}', value: 1 }

  - name: Postgres is too slow to commit calls
    interval: 1m
    input_series:
      - *alive
      - series: 'weir_uncommitted_batches_total{job="weir", instance="a"}'
        values: 0+100x10
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="WeirAnswersUncommitted"}', value: 1 }
