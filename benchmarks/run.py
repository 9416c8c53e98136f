"""Usage: make bench [ARGS="part ..."]. Linux only, since it pins programs to one core."""

import sys

import harness

if __name__ == "__main__":
    if not harness.SHARED.is_dir():
        sys.exit("The benchmarks need the real data in ../shared.")
    harness.link_package()
    harness.start_qgis()
    import distances
    import procedure_speed
    import ratios
    import scenarios
    import thinning
    import workloads

    usual = [
        ratios.fits,
        procedure_speed.tuning,
        procedure_speed.costs,
        ratios.purv,
        distances.distances,
        ratios.projection,
        scenarios.scenario_speed,
    ]
    parts = {
        part.__name__: part
        for part in [
            *usual,
            ratios.threads,
            ratios.blas,
            ratios.own_fits,
            ratios.paper,
            workloads.algorithms,
            workloads.extremes,
            workloads.mammals,
            scenarios.scenario_memory,
            scenarios.jar_projections,
            distances.distance_blas,
            distances.distance_memory,
            thinning.million_records,
        ]
    }
    if set(sys.argv[1:]) - set(parts):
        sys.exit(f"The parts are: {', '.join(parts)}")
    for part in [parts[name] for name in sys.argv[1:]] or usual:
        part()
