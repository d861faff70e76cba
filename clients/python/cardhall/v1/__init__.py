"""Code generated from `protos/cardhall/v1`."""
