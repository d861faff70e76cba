# `make proto-check` runs buf on a copy of this folder that has Google's imports beside it.
version: v2
lint:
  use: [STANDARD, COMMENTS]
  ignore: [google]
breaking:
  use: [FILE]
  ignore: [google]
