format: 1

providers:
  skycast: { tier: TRUSTED, quality: 0.97 }
  cheapwx: {}

tools:
  list_issues: { kind: read }
  create_issue: { kind: write }
  delete_repo: { kind: destructive }
  get_weather:
    kind: read
    offers:
      - { provider: skycast, price: 0.02 USD }
      - { provider: cheapwx, price: 0.004 USD }

agents:
  admin:
    conditions:
      - { kinds: [destructive], approval: true }
  scout:
    access:
      mode: RESTRICTED
      tools: [list_*, create_issue, get_weather]
    provider_rules: { min_tier: TRUSTED }
    conditions:
      - tools: [create_issue]
        arguments:
          owner: { one_of: [acme] }
    calls_per_hour: 600

credentials:
  scout-laptop: { agent: scout, expires_at: 2099-01-01T00:00:00Z }
  scout-ci: { agent: scout, read_only: true }
