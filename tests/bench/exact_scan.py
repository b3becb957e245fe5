"""NumPy's exact search over files of float32 vectors: each query's ten nearest, and the median time."""

import json
import statistics
import sys
import time

import numpy as np

vectors, queries = (np.fromfile(path, dtype="<f4").reshape(-1, int(sys.argv[1])) for path in sys.argv[2:])
nearest: list[list[int]] = []
seconds: list[float] = []
for query in queries:
    start = time.perf_counter()
    best = np.argpartition(vectors @ query, -10)[-10:]
    seconds.append(time.perf_counter() - start)
    nearest.append(best.tolist())
print(json.dumps({"nearest": nearest, "seconds": statistics.median(seconds)}))
