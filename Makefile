WITH = scripts/python-with
RUNTIME = qgis.core,osgeo.gdal,scipy,matplotlib
SOURCE = __init__.py plugin.py algorithms core layers reports

.PHONY: help demo test test-oldest test-latest lint format zip bench validate
.PHONY: tutorial pictures chains jar-answers

help:
	@echo "make demo      run the null-model test on the example island, into build/demo"
	@echo "make test      run the tests (ARGS go to pytest)"
	@echo "make test-oldest  test the core and the reports on the oldest numpy, scipy and matplotlib"
	@echo "make test-latest  the same on the Python of .python-version, with the latest libraries"
	@echo "make lint      ruff, mypy and Bandit"
	@echo "make format    format the code"
	@echo "make zip       build build/nichecheck.zip from the last commit"
	@echo "make bench     time it beside maxent.jar, elapid and R (ARGS choose the parts)"
	@echo "make validate  measure the tests' error rates and the agreement with maxent.jar"
	@echo "make tutorial  install the zip into a clean profile, and check the tutorial in the desktop"
	@echo "make pictures  do the same, and retake the tutorial's pictures"
	@echo "make chains    rewrite the shipped chains from their recipes (needs QGIS 3.22)"
	@echo "make jar-answers  refit the example island with maxent.jar, for the tests"
	@echo "An installed QGIS is used if it serves. QGIS=conda insists on environment.yml."

demo:
	@$(WITH) $(RUNTIME) scripts/demo.py build/demo

test:
	$(WITH) $(RUNTIME),pytest -m pytest test $(ARGS)

test-oldest:
	scripts/conda-env environment-oldest.yml python -m pytest test/core test/reports $(ARGS)

test-latest:
	python3 -m venv --clear build/latest
	build/latest/bin/pip install --quiet ".[engines]" matplotlib pytest
	build/latest/bin/python -m pytest test/core test/reports $(ARGS)

lint:
	$(WITH) ruff -m ruff check .
	$(WITH) ruff -m ruff format --check .
	scripts/check-types
	$(WITH) bandit -m bandit --quiet --recursive $(SOURCE)

format:
	$(WITH) ruff -m ruff format .

zip:
	mkdir -p build
	git archive --prefix=nichecheck/ --output=build/nichecheck.zip HEAD

bench:
	PYTHONPATH=scripts $(WITH) $(RUNTIME),elapid benchmarks/run.py $(ARGS)

validate:
	PYTHONPATH=scripts $(WITH) $(RUNTIME),elapid benchmarks/validate.py $(ARGS)

tutorial: zip
	$(WITH) $(RUNTIME) scripts/desktop.py build/nichecheck.zip build

pictures: zip
	$(WITH) $(RUNTIME) scripts/desktop.py build/nichecheck.zip build docs/images

chains:
	$(WITH) $(RUNTIME) scripts/chains.py

jar-answers:
	PYTHONPATH=scripts:test $(WITH) $(RUNTIME) benchmarks/jar_answers.py
