# For `promtool test rules`: each rule fires on the trouble that it names, and none on a healthy daemon.
rule_files: [../../deploy/prometheus/rules.yaml]
tests:
  - name: healthy
    interval: 1m
    input_series:
      - { series: 'up{job="mast",instance="a"}', values: 1x30 }
      - { series: 'up{job="mast",instance="b"}', values: 0x30 }
      - { series: 'mast_not_ready{workload="w",instance="a"}', values: 0x30 }
      - { series: 'mast_not_ready{workload="w",instance="c"}', values: 1x30 }
      - { series: 'mast_unacknowledged_effects{workload="w"}', values: 0x30 }
      - { series: 'mast_notification_delay_seconds{workload="w",channel="c"}', values: 2x30 }
      - { series: 'mast_oldest_open_question_age_seconds{workload="w"}', values: 0+60x30 }
      - { series: 'mast_turns_total{workload="w",outcome="ok"}', values: 0+10x30 }
      - { series: 'mast_turns_total{workload="w",outcome="error"}', values: 0+1x30 }
      - { series: 'mast_queue_depth{workload="w"}', values: 5x30 }
      - { series: 'mast_budget_trips_total{workload="w"}', values: 3x30 }
      - { series: 'mast_autoresume_total{workload="w",outcome="resumed"}', values: 0+1x30 }
      - { series: 'mast_scheduled_fires_total{workload="w",outcome="ran"}', values: 0+1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: everything wrong
    interval: 1m
    input_series:
      - { series: 'up{job="mast"}', values: 0x30 }
      - { series: 'mast_not_ready{workload="w"}', values: 1x30 }
      - { series: 'mast_unacknowledged_effects{workload="w"}', values: 1x30 }
      - { series: 'mast_notification_delay_seconds{workload="w",channel="c"}', values: 0+60x30 }
      - { series: 'mast_oldest_open_question_age_seconds{workload="w"}', values: 3000+60x30 }
      - { series: 'mast_turns_total{workload="w",outcome="error"}', values: 0+5x30 }
      - { series: 'mast_turns_total{workload="w",outcome="watchdog_halt"}', values: 0+1x30 }
      - { series: 'mast_queue_depth{workload="w"}', values: 500x30 }
      - { series: 'mast_budget_trips_total{workload="w"}', values: 0+1x30 }
      - { series: 'mast_autoresume_total{workload="w",outcome="skipped_stale"}', values: _x25 1x5 }
      - { series: 'mast_scheduled_fires_total{workload="w",outcome="missed"}', values: 0+1x30 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{}', value: 11 }]
