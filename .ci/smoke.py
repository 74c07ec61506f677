"""The main jobs, on an installed package with only its required dependencies."""

import numpy as np

import dgcm

x, y, z = dgcm.simulate.correlated_errors(1000, rho=0.5, rng=0)
data = np.column_stack([x, y, z])
result = dgcm.independence_test(x, y, z)
print(result)
assert result.reject
assert dgcm.independence_test(x, y, z, regressor=dgcm.PublishedSieve()).reject
assert dgcm.independence_table(data)[0].reject
assert (0, 1, 0) in {(k.source, k.target, k.lag) for k in dgcm.discover(data, max_lag=1).links}
assert dgcm.ConditionalSelector().fit(data[:, [0, 2]], y).get_support()[0]
assert dgcm.Sieve().fit(np.column_stack([z, np.arange(1000)]), y).findings_
assert dgcm.Monitor().update(x, y, z).reject
