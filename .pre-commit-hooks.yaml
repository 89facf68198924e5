- id: stepwell-validate
  name: stepwell validate
  description: Check Stepwell's records, their references, cycles, duplicate numbers and wiring.
  entry: stepwell validate
  language: python
  files: ^(\.stepwell/|\.claude/settings\.json$)
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: stepwell-audit
  name: stepwell audit
  description: Check the commits being pushed for wrong shapes, closings without evidence and gates without approval.
  entry: stepwell audit
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
