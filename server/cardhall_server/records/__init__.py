"""Code generated from `protos/cardhall_server/records`: what Redis holds."""
