- id: extinfo-validate
  name: extinfo validate
  description: Check AICPU ext-info blobs and .om models
  entry: extinfo validate
  language: python
  files: (?i)\.(bin|om)$
