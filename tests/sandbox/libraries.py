"""What students do with the usual libraries. Each is a cell, which must print True."""

DATA = """
import numpy as np, pandas as pd, matplotlib.pyplot as plt
X = np.random.default_rng(0).normal(size=(30, 2)) + np.repeat([[0], [9]], 15, axis=0)
y = np.repeat([0, 1], 15)
table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y})
def square(x):
    return x * x
def is_split(labels):
    return len(set(zip(labels, y))) == len(set(labels)) == 2"""

USUAL = {
    "clusters": """
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture
models = [KMeans(2), GaussianMixture(2), DBSCAN(4, n_jobs=-1), AgglomerativeClustering()]
print(all(is_split(model.fit_predict(X)) for model in models))""",
    "classifiers": """
from sklearn import ensemble, linear_model, model_selection, neighbors, svm
models = [neighbors.KNeighborsClassifier(n_jobs=2), linear_model.LogisticRegression(), svm.SVC()]
models += [ensemble.RandomForestClassifier(3, n_jobs=-1)]
models += [ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=2)]
print(all(model_selection.cross_val_score(m, X, y, cv=2, n_jobs=2).min() == 1 for m in models))""",
    "data sets": """
from sklearn import datasets, decomposition
print(decomposition.PCA(2).fit_transform(datasets.load_iris().data).shape == (150, 2))""",
    "scipy": """
from scipy import fft, io, optimize, spatial, stats
io.savemat("x.mat", {"X": X})
fft.fft(X, workers=-1), spatial.KDTree(X).query(X, workers=2)
best = optimize.minimize(lambda w: (w[0] - 2) ** 2, [0]).x[0]
print(round(best) == 2 and stats.ttest_ind(*X.reshape(2, -1)).pvalue < 0.01)""",
    "statsmodels": """
import statsmodels.formula.api as smf
print("R-squared" in str(smf.ols("a ~ b", table).fit().summary()))""",
    "pandas": """
import mimetypes
mimetypes.init()
table.to_excel("t.xlsx"), table.to_csv("t.csv.gz"), table.to_pickle("t.pkl")
pd.Timestamp("2026-06-01", tz="Europe/London"), table.plot(), plt.close()
print(pd.read_excel("t.xlsx").shape == pd.read_csv("t.csv.gz").shape)""",
    "seaborn": """
import seaborn as sns
print(sns.heatmap(table.corr()).figure is sns.kdeplot(table, x="a").figure)
plt.close()""",
    "files": """
import os, pathlib, platform, shutil, tarfile, tempfile, tqdm, uuid
platform.platform(), uuid.uuid1(), tempfile.TemporaryFile().write(b"x")
list(tqdm.tqdm([], file=open(os.devnull, "w")))
os.makedirs("in/deep", exist_ok=True), pathlib.Path("in/deep/a").touch()
shutil.copytree("in", "copy"), shutil.move("copy/deep", "moved")
tarfile.open(shutil.make_archive("all", "gztar", "in")).extractall("out")
print(os.listdir("out/deep") == os.listdir("moved") == ["a"])""",
    "pools": """
import multiprocessing as mp, multiprocessing.dummy
from multiprocessing.pool import ThreadPool
def emptied(items):
    items.clear()
kept, got = [1], []
for make in (mp.Pool, mp.get_context("spawn").Pool, ThreadPool, mp.dummy.Pool):
    with make(2) as pool:
        got += [pool.map(square, [2, 3]), list(pool.imap_unordered(square, [2, 3]))]
        got += [pool.starmap(pow, [(2, 2), (3, 2)]), [4, pool.apply_async(square, [3]).get(9)]]
        pool.map_async(square, [2, 3], callback=got.append).wait()
mp.Pool().apply(emptied, [kept])
print(got == [[4, 9]] * 20 and kept == [1])""",
    "futures": """
from concurrent import futures
got = []
for make in (futures.ProcessPoolExecutor, futures.ThreadPoolExecutor):
    with make(max_workers=2) as pool:
        got += [*pool.map(square, [3], chunksize=2), type(pool.submit(square, None).exception())]
        got += [done.result() for done in futures.as_completed([pool.submit(square, x=2)])]
print(got == [9, TypeError, 4] * 2)""",
    "joblib": """
from joblib import Parallel, cpu_count, delayed
pools = [Parallel(cpu_count(True) + 1), Parallel(-1, prefer="threads")]
print([pool(delayed(square)(n) for n in [2, 3]) for pool in pools] == [[4, 9]] * 2)""",
    "asyncio": """
import asyncio
async def slowly(n):
    return await asyncio.sleep(0.01, await asyncio.to_thread(square, n))
task = asyncio.create_task(slowly(2))
both = asyncio.gather(task, slowly(3))
got = await both
print(got == [4, 9] and await slowly(1) == 1)""",
    "asyncio.run": "print(asyncio.run(slowly(4)) == 16)",
}
