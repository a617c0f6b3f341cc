PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := training fold memory go_stepping mcts_speed mcts_strength masks sweeps survey

.PHONY: demo test test-all lint bench bench-all

demo: .venv/.base
	$(BIN)/lgan train --run_dir=runs/demo --game=breakthrough --minutes=3
	$(BIN)/lgan eval --agent=runs/demo --opponent=mcts:1000 --games=50

test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses=4 --dist=loadfile -m "not slow"

test-all: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses=4 --dist=loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.dev .venv/peers/.done
	$(BIN)/python -m benchmarks.training

bench-all: .venv/.dev .venv/peers/.done
	@missed=0; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || missed=1; done; exit $$missed

.venv/.base: setup.cfg requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install --quiet --constraint requirements.txt --editable ".[dev]"
	touch $@

# Apart, because tensorboardX imports PyTorch wherever it finds it, which slows every launch.
.venv/peers/.done: .venv/.base
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --constraint requirements.txt --editable ".[peers]"
	touch $@
