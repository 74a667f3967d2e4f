- id: extinfo-validate
  name: extinfo validate
  description: Check AICPU ext-info blobs and .om models
  entry: extinfo validate --force-exclude
  language: python
  files: (?i)\.(bin|om|om2|omc|exeom)$
