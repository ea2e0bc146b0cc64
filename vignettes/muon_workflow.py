# %% [markdown]
# # From muon to limma and gene sets
#
# This script integrates three omics of 769 TCGA breast tumours, looks at the result with muon,
# removes a batch effect with limma, and asks which biological processes lie behind the latent dimensions.
# Run it with `python vignettes/muon_workflow.py`, or cell by cell in an editor that knows `# %%`.
#
# The limma step needs R with limma, and `pip install '.[r]'` in a clone. Nothing else needs R.

# %%
import muon as mu

import omidient as om

mdata = om.datasets.brca()
print(mdata)

# %% [markdown]
# ## Fit
#
# The model writes its latents into `obsm`. `X_omidient` is the joint one, for clustering and plots.

# %%
model = om.tl.omidient(mdata, progress=False)
print(mdata.uns["omidient"]["variance_explained"])

# %% [markdown]
# ## Neighbours and UMAP
#
# From here on the latent is used like a PCA. `om.pp.neighbors` is `sc.pp.neighbors`, recorded the way
# that `mu.tl.umap` expects.

# %%
om.pp.neighbors(mdata)
mu.tl.umap(mdata)
mu.pl.umap(mdata, color="subtype", show=False)

# %% [markdown]
# ## Subtypes
#
# Their number is chosen by how well random halves of the cohort agree; no clinical column is read. One of
# them is basal-like, marked by the loss of the luminal genes.

# %%
print(om.tl.subtypes(mdata).round(2).to_string(index=False))
print(mdata.obs.groupby(["omidient_subtype", "subtype"], observed=False).size().unstack())
markers = mdata.uns["omidient_subtypes"]["markers"]
print(markers.query("omic == 'mrna' and rank <= 5").to_string(index=False))

# %% [markdown]
# ## Clinical links
#
# Every dimension and Dirichlet group is tested against each variable. Then the subtypes' survival is
# compared, alone and beyond age and stage.

# %%
links = om.tl.associate(mdata, ["age", "stage", ("time", "event")])
print(links.sort_values("pvalue").groupby("variable").head(2).to_string(index=False))
print(om.tl.survival(mdata, "time", "event", covariates=["age", "stage"]).to_string(index=False))
print(mdata.uns["omidient_survival"]["concordance"].round(2).to_string(index=False))

# %% [markdown]
# ## Agreement with PAM50, and the parts that earn it

# %%
print(om.tl.evaluate(mdata, "subtype").round(3).to_string(index=False))
print(om.tl.shapley(mdata, "subtype").pivot(index="part", columns="metric", values="shapley").round(3))

# %% [markdown]
# ## Remove the collecting site with limma
#
# `before` and `after` are the shares of the latent's variance that the site explains. With this many sites
# some share is expected by `chance`. The only patient of a site is left uncorrected, and named in a warning.

# %%
report = om.pp.remove_batch_effect(mdata, "site", use_rep="X_omidient")
print(report.round(3).to_string(index=False))

# %% [markdown]
# The result is `obsm["X_omidient_corrected"]`. To correct the omics and fit again instead, leave out
# `use_rep` and pass `layer="corrected"` to `om.tl.omidient`.
#
# ## What do the dimensions mean?
#
# Genes are ranked by their correlation with a dimension, and gene sets are tested on that ranking. "go" is
# bundled; "kegg", "reactome" and "hallmark" are downloaded, and a GMT file works too.
# Without `use_rep` and `dimensions`, every dimension and Dirichlet group of the fit is enriched.

# %%
first = mdata.uns["X_omidient_corrected"]["dimensions"]["dimension"][:4]
gsea = om.tl.enrich(
    mdata, "mrna", gene_sets="go", use_rep="X_omidient_corrected", dimensions=first, progress=False
)
print(gsea.attrs)
columns = ["dimension", "Description", "NES", "p.adjust"]
print(gsea.groupby("dimension").head(3)[columns].to_string(index=False))

# %% [markdown]
# ## And the subtypes?
#
# `groupby` sets each class against the rest. Two more options give tables of the same kind: `method="ora"`
# tests only the genes at each end of the ranking, and `engine="clusterProfiler"` runs the tests in R.

# %%
subtypes = om.tl.enrich(mdata, "mrna", gene_sets="go", groupby="subtype", progress=False)
print(subtypes.groupby("dimension").head(2)[columns].to_string(index=False))

# %% [markdown]
# ## Predict an outcome
#
# BayesCOOP asks how much the omics say of the patient's age, and which of them says it. The score and the
# coverage of the 95% intervals are measured out of fold. Few patients, folds and draws keep this quick.

# %%
some = mdata[:300].copy()
ageing = om.tl.bayescoop(some, "age", rho=0, n_folds=3, n_draws=100, progress=False)
print(some.uns["bayescoop"]["summary"].round(2).to_string(index=False))
print(some.uns["bayescoop"]["inclusion"].round(2).to_string(index=False))
print(ageing.coefficients_.head().round(2).to_string(index=False))
om.pl.bayescoop_predictions(some)

# %% [markdown]
# ## A short list of features
#
# iDeepViewLearn keeps the features that a code shared by all omics reconstructs best, without reading the
# outcome, and predicts from those alone. Few steps keep this example quick.

# %%
deep = om.tl.deepview(mdata, "subtype", n_features=30, n_steps=40, progress=False)
print(deep.selected_features_["mrna"][:10])
print(mdata.uns["deepview"]["predictor"].round(2).to_string(index=False))
om.pl.feature_scores(mdata)
