apiVersion: v2
name: cardhall
description: A game server for Shift and Gridlock, over gRPC and REST
type: application
version: 0.2.0
appVersion: 0.2.0
# The first release in which a preStop hook can sleep.
kubeVersion: ">=1.30.0-0"
