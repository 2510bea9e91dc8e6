# Alerts for Weir. Each job is taken to be one installation. docs/monitoring.md says what to do.
groups:
  - name: weir-serving
    rules:
      - alert: WeirAbsent
        expr: absent(weir_journal_lag_seconds)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Weir process is being scraped.

      - alert: WeirProcessDown
        expr: up == 0 and on (job, instance) max_over_time(weir_build_info[1d])
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Weir at {{ $labels.instance }} does not answer.

      - alert: WeirStoreDown
        expr: count by (job, store) (weir_store_up == 0)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} of the processes cannot use {{ $labels.store }}.'

      - alert: WeirCallsUnavailable
        expr: |
          sum by (job) (rate(weir_decisions_total{code="unavailable"}[5m]))
            / sum by (job) (rate(weir_decisions_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of calls are answered "unavailable".'

      - alert: WeirDecisionsDegraded
        expr: sum by (job) (rate(weir_degraded_decisions_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Processes are deciding from their own memory, so limits are not exact.

      - alert: WeirDecisionsSlow
        expr: |
          histogram_quantile(0.99,
            sum by (job, le) (rate(weir_decision_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One request in 100 takes {{ $value | humanizeDuration }} or more to decide.

      - alert: WeirUpgradeUnfinished
        expr: count by (job) (count by (job, version) (weir_build_info)) > 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} versions of Weir have been running for an hour.'

  - name: weir-usage
    rules:
      - alert: WeirReportsLate
        expr: min by (job) (weir_journal_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Reports are {{ $value | humanizeDuration }} behind.

      - alert: WeirAnswersUncommitted
        expr: sum by (job) (rate(weir_uncommitted_batches_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Calls are answered before Postgres has them, as it is away or slow.

      - alert: WeirUsageSetAside
        expr: sum by (job) (increase(weir_unreadable_entries_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: A journal entry could not be read, so reports lack its calls.

      - alert: WeirBalancesRestored
        expr: |
          sum by (job) (increase(weir_recoveries_total[15m])
            + increase(weir_damaged_accounts_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Redis lost or damaged balances, and they were restored from Postgres.

      - alert: WeirClockSkewed
        expr: abs(weir_clock_skew_seconds) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The clock of {{ $labels.instance }} is off by {{ $value | humanizeDuration }}.

      - alert: WeirWebhooksFailing
        expr: max by (job) (weir_webhooks_failing{owner="platform"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Deliveries to {{ $value }} of the platform's webhooks are failing.

  - name: weir-caps
    rules:
      - alert: WeirBacklogNearCap
        expr: max by (job) (weir_cap_usage_ratio{cap="backlog"}) > 0.5
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The journal is {{ $value | humanizePercentage }} full. Decisions stop when it fills.

      - alert: WeirTenantNearCap
        expr: max by (job, cap) (weir_cap_usage_ratio{cap!="backlog"}) > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A tenant is at {{ $value | humanizePercentage }} of its cap on {{ $labels.cap }}.

      - alert: WeirTenantAtCap
        expr: sum by (job, code) (rate(weir_decisions_total{code=~"too_many_.+"}[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: Calls are being refused as {{ $labels.code }}.
