"""Code generated from `protos/cardhall_engine/records`: what Redis holds."""
