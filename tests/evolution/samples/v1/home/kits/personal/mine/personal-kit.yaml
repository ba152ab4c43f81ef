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
    compositionDigest: sha256:4cf2f841440630597073589963a842d1335738580427997b169eaf67b2e46c1d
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
