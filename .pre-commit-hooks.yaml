- id: nested-skills-validate
  name: validate agent skills
  description: Check SKILL.md files against the Agent Skills specification.
  entry: nested-skills validate
  language: python
  files: '(?i)(^|/)skill\.md$'
  require_serial: true
