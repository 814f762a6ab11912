# Every target sets up .venv first. Pass options on with ARGS="...".
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
EXPERIMENTS := sim1 sim2 sim3 consonants compare contrast-map history training-design first-language-weight noise

.DEFAULT_GOAL := help
.PHONY: help setup $(EXPERIMENTS) search ui test ui-test kill-test slurm-test bench lint pins

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-22s %s\n", $$1, $$2 }' Makefile

setup: $(READY) ## Make .venv from the pinned versions

sim1: ## Mandarin [ɕ]-[tɕʰ] phones, heard by English-Mandarin learners
sim2: ## English [ɹ]-[l] words, heard by Japanese-English learners
sim3: ## Russian words by edit distance, and the language probe
consonants: ## Mandarin listeners learn Spanish consonants by six strategies
compare: ## Every listener on identification and ABX, in one table
contrast-map: ## Rank every English contrast by how hard Japanese listeners will find it
history: ## Learning curves, and the age at which English begins
training-design: ## One talker or many, interleaved or blocked
first-language-weight: ## The weight of the first language in the PAR- strategies
noise: ## Simulation 2 at set signal-to-noise ratios

$(EXPERIMENTS): $(READY)
	@$(BIN)/secondear run $@ $(ARGS)

search: $(READY) ## Tune the CAE-RNN on development speakers; ARGS=hmm for the GMM-HMM
	@$(BIN)/secondear search $(ARGS)

ui: $(READY) ## Browse runs in MLflow, on loopback
	@$(BIN)/secondear ui $(ARGS)

test: $(READY) ## Run the tests
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

ui-test: $(READY) ## Drive the MLflow UI in a browser (needs Chromium)
	$(BIN)/pytest -q tests/browser $(ARGS)

kill-test: $(READY) ## Kill a grid and a search 20 times each, and compare with unbroken ones
	SECONDEAR_KILLS=20 $(BIN)/pytest -q tests/sweeps/test_kills.py $(ARGS)

slurm-test: $(READY) ## Run a grid and a search on a one-node SLURM (needs root)
	bash tests/sweeps/slurm.sh $(BIN)/pytest -q tests/sweeps/test_slurm.py $(ARGS)

bench: $(READY) ## Time each stage against its peers; ARGS names rows to run alone
	@bash benchmarks/peers.sh
	$(BIN)/python benchmarks/bench.py $(ARGS)

lint: $(READY) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

pins: ## Pin the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -e '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

# One call, so that torch and torchaudio come from the same index.
$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "secondear needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	@echo 'Installing about 7 GB into .venv, which takes a few minutes.' >&2
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
