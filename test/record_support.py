"""What becomes of a table's records in a run."""

from support import climate, refusal, rows, run, two_species, write_layers

RECORDS = two_species()
PRESENCES = [(name, x, y, "used") for name, x, y in RECORDS]


def points(records, **parameters):
    """Each record's species, place and fate."""
    parameters.setdefault("PREDICTORS", write_layers("now", climate()))
    found = run("nullmodeltest", OCCURRENCES=records, MIN_CELLS=999, POINTS="memory:", **parameters)
    return [
        (row["species"], round(row["x"], 6), round(row["y"], 6), row["fate"])
        for row in rows(found["POINTS"])
    ]


def refused(records, **parameters):
    return refusal(
        "nullmodeltest",
        PREDICTORS=write_layers("now", climate()),
        OCCURRENCES=records,
        **parameters,
    )
