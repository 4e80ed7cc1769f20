CARGO ?= cargo
IMAGE ?= localhost/nodegate:dev
SHELL_SCRIPTS = $(shell grep -rlE '^\#!.*[ /](ba)?sh$$' scripts src tests/e2e .ci)

.PHONY: help build image test bench fuzz e2e lint deny fmt generate demo dev certs clean tools

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build target/release/nodegate
	$(CARGO) build --locked --release

image: ## Build the container image IMAGE with docker, podman or buildah
	scripts/image $(IMAGE)

test: tools ## Run the unit and integration tests, and name any tier that is left out
	@CARGO=$(CARGO) scripts/test

bench: tools ## Measure the release build; PARTS picks what (see docs/performance.md)
	$(CARGO) bench --locked -- $(PARTS)

fuzz: ## Fuzz each parser, or those in PARSERS; needs a C++ compiler
	@scripts/fuzz $(PARSERS)

e2e: ## Run the end-to-end suite on a new kind cluster
	tests/e2e/on-kind

lint: ## Check formatting, and run clippy and shellcheck
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets --all-features -- -D warnings
	shellcheck --external-sources $(SHELL_SCRIPTS)

deny: ## Check the dependencies with cargo-deny; CHECKS picks which checks
	$(CARGO) deny --locked check $(CHECKS)

fmt: ## Format the code
	$(CARGO) fmt

generate: ## Update the chart's kinds, rules, CRDs and webhooks, docs/rules/ and schemas/ from the code
	scripts/generate $(CARGO) run --locked --quiet --

demo: ## Walk through examples/ on a throw-away control plane
	@scripts/demo

dev: ## Run nodegate on a throw-away control plane until Ctrl-C
	@scripts/dev

certs: ## Write a CA and a serving certificate for localhost to certs/
	$(CARGO) run --locked --quiet -- certs --dir certs --host localhost

tools: ## Find or fetch etcd, kube-apiserver and kubectl
	@scripts/find-tools >/dev/null

clean: ## Remove build output and fetched tools
	$(CARGO) clean
	rm -rf .tools
