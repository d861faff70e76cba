# `buf generate`, in this folder, writes a client to `generated`. For another language, name its
# plugins here. Cardhall's own Python code comes from `make proto`.
version: v2
inputs:
  - directory: .
    paths: [cardhall]
plugins:
  - {protoc_builtin: python, out: generated}
  - {local: grpc_python_plugin, out: generated}
