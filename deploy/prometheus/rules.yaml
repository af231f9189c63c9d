# Send these to people, not to mast. They take the scrape job to be named "mast".
# Every replica reports the same gauges, hence `max`, and counts only its own work, hence `sum`.
groups:
  - name: mast
    rules:
      - alert: MastDown
        expr: absent(up{job="mast"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No mast daemon can be scraped.
          description: Alerts are not investigated and approvals cannot be given. Look at its log.

      - alert: MastNotReady
        expr: min by (workload) (mast_not_ready) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No daemon of {{ $labels.workload }} is ready for work.
          description: Its store may be full or unreachable. /health/ready names the check that fails.

      - alert: MastEffectUnacknowledged
        expr: max by (workload) (mast_unacknowledged_effects) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A change by {{ $labels.workload }} has an unknown outcome.
          description: Check whether it took effect, then run `mast sessions ack-effects`.

      - alert: MastNotificationsStuck
        expr: max by (workload, channel) (mast_notification_delay_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The channel {{ $labels.channel }} of {{ $labels.workload }} is not delivering.
          description: Questions may be waiting unseen. The log says what the receiver answered.

      - alert: MastQuestionUnanswered
        expr: max by (workload) (mast_oldest_open_question_age_seconds) > 3600
        labels: { severity: warning }
        annotations:
          summary: A question from {{ $labels.workload }} has waited for over an hour.
          description: Answer it in the console, or set hitl.approval_timeout.

      - alert: MastTurnsFailing
        expr: |
          sum by (workload) (increase(mast_turns_total{outcome="error"}[15m]))
            / sum by (workload) (increase(mast_turns_total[15m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the turns of {{ $labels.workload }} fail.
          description: Run `mast sessions list --state=failed`.

      - alert: MastQueueBacklog
        expr: max by (workload) (mast_queue_depth) > 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.workload }} gets work faster than it finishes it.'
          description: Group alerts more widely, or add replicas.

      - alert: MastBudgetTripped
        expr: sum by (workload) (increase(mast_budget_trips_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A budget of {{ $labels.workload }} refused a model call.
          description: An investigation stopped short. Its session says which cap it met.

      - alert: MastWatchdogHalted
        expr: sum by (workload) (increase(mast_turns_total{outcome="watchdog_halt"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The watchdog halted a session of {{ $labels.workload }}.
          description: Read its transcript, then reset or abort it.

      # This is mostly counted as a daemon starts, where `increase` has no earlier sample to go by.
      - alert: MastTurnSetAside
        expr: |
          sum by (workload) (
            increase(mast_autoresume_total{outcome=~"skipped_loopbreak|skipped_stale|error"}[1h])
          ) > 0
            or sum by (workload) (
              mast_autoresume_total{outcome=~"skipped_loopbreak|skipped_stale|error"}
                unless mast_autoresume_total offset 15m
            ) > 0
        labels: { severity: warning }
        annotations:
          summary: An interrupted turn of {{ $labels.workload }} was not resumed.
          description: Run `mast sessions list --state=interrupted`.

      - alert: MastScheduleMissed
        expr: sum by (workload) (increase(mast_scheduled_fires_total{outcome=~"error|missed"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: A scheduled run of {{ $labels.workload }} did not start.
          description: The daemon was down, or its log has the error.
