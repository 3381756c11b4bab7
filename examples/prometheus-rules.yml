# Each rule is a way in which bad data could go unreported.
groups:
  - name: fieldwarden
    rules:
      - alert: FieldwardenDown
        expr: absent(fieldwarden_database_up == 1)
        for: 5m
      - alert: FieldwardenHasNoWorker
        expr: max(fieldwarden_workers) == 0
        for: 5m
      - alert: FieldwardenQueueStalled
        expr: >-
          max(fieldwarden_longest_queued_seconds) > 2 * 3600
          or max(fieldwarden_longest_running_seconds) > 6 * 3600
          or max(fieldwarden_schedule_delay_seconds) > 300
      - alert: FieldwardenDataNotScanned
        expr: time() - max by (datastore) (fieldwarden_stalest_scan_timestamp_seconds) > 26 * 3600
        for: 1h
      - alert: FieldwardenDataNotJudged
        expr: max by (datastore) (fieldwarden_containers{verdict="incomplete"}) > 0
        for: 1h
      - alert: FieldwardenDataPartlyJudged
        expr: max by (datastore, caveat) (fieldwarden_checks_with_caveat) > 0
        for: 26h
      - alert: FieldwardenFlowSilenced
        expr: max(fieldwarden_flows_silenced) > 0
        for: 5m
      - alert: FieldwardenAlertsNotDelivered
        expr: >-
          max(fieldwarden_longest_unsent_seconds) > 900
          or max(fieldwarden_alerts_abandoned) > 0
          or max(min_over_time(fieldwarden_flow_events_waiting[15m])) > 0
