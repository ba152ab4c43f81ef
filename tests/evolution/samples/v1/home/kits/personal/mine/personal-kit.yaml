schema: agentkit.personal-kit/v1
name: local/mine
changes:
  ship:
    kind: fork
    original:
      identity: '@agentkit/ship'
      alias: ak-ship
      kit: mobile
      version: 1.0.0
      shared: true
    foundationTreeDigest: sha256:6eb59f1b6896eb3eda181681fcefc38c2261a1bcc224cf01e1a3f3a4c616536f
    compositionDigest: sha256:564ab77b126dcb8b1f6669c2cb14a0eb94857317d4bede47f20523a564fac611
  ak-lint:
    kind: overlay
    original:
      identity: '@agentkit/lint'
      alias: ak-lint
      kit: web
      version: 1.0.0
      shared: false
    foundationTreeDigest: sha256:9151c163661081687756a44ddec84a12540bcb148e72e1dbb44fa05db3e84c23
    compositionDigest: sha256:f55c417d6a90a02c9a818a4726005e513f55be1b6969f820c35f7ead835b01d5
