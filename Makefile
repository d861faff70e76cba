# Every target installs what it needs: Python packages into .venv, other programs with .ci/need.

PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH):/usr/sbin
BIN := .venv/bin

.DEFAULT_GOAL := help
.PHONY: help run demo test test-slow test-web deploy-test chaos bench lint proto proto-check \
	web image lock redis

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

run: .venv/server redis ## Start a server; pass flags as ARGS="--http-port 8000"
	@$(BIN)/cardhall serve $(ARGS)

demo: .venv/server redis ## Watch bots play both games
	@$(BIN)/cardhall demo

test: .venv/dev redis ## Run the tests
	$(BIN)/pytest -n 3 --dist loadfile -m "not slow and not deploy" $(ARGS)

lint: .venv/dev proto-check ## Run ruff, mypy and buf
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

proto: .venv/dev .tools/protoc/ready ## Regenerate code from protos/
	protos/generate .

proto-check: .venv/dev .tools/protoc/ready
	protos/check

lock: $(BIN)/uv ## Pin the dependencies again, after a change to pyproject.toml
	$(COMPILE) pyproject.toml --extra otel -o server/requirements.lock
	$(COMPILE) pyproject.toml --extra otel --group dev -c server/requirements.lock -o tests/requirements.lock

COMPILE := $(BIN)/uv pip compile -q --no-header --no-annotate --universal --python-version 3.11

redis:
	@command -v valkey-server >/dev/null || .ci/need redis-server

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit("Cardhall needs Python 3.11 or later: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/need python3-venv || $(PYTHON) -c 'import ensurepip'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check uv

.venv/server: pyproject.toml server/requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install -q -p .venv -r server/requirements.lock -e .
	@touch $@

.venv/dev: .venv/server tests/requirements.lock
	$(BIN)/uv pip install -q -p .venv -r tests/requirements.lock
	@touch $@

.tools/protoc/ready: protos/requirements.lock | $(BIN)/uv
	$(BIN)/uv venv -q --clear -p $(BIN)/python .tools/protoc
	$(BIN)/uv pip install -q -p .tools/protoc -r protos/requirements.lock
	@touch $@
