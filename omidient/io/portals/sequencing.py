"""What read counters write: STAR, HTSeq, featureCounts, salmon, kallisto, RSEM, and GDC's pipelines."""

from ..cells import Table, plain

# In order of preference. Counts come first, because they are what tests of differential expression need.
QUANTITIES = (
    *("unstranded", "NumReads", "est_counts", "expected_count", "read_count", "raw_count", "raw counts"),
    *(
        "read counts",
        "counts",
        "count",
        "normalized count",
        "normalized counts",
        "TPM",
        "FPKM",
        "RPKM",
        "CPM",
    ),
    "copy_number",
)
ONE_SAMPLE_MEASURES = ("protein_expression", "column 2")
# The rows in which HTSeq and STAR count the reads of no gene.
UNASSIGNED = (
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
)
# STAR's own file has no header.
STAR_HEADER = ["gene_id", "unstranded", "stranded_first", "stranded_second"]
# The files that hold one sample of each omic. Where a folder has several forms, the first is read.
FILE_NAMES = {
    "mrna": (
        *("*star_gene_counts.tsv", "*quant.genes.sf", "*.sf", "*genes.results", "*isoforms.results"),
        *("*abundance.tsv", "*ReadsPerGene.out.tab", "*htseq?counts*", "*.FPKM-UQ.txt", "*.FPKM.txt"),
    ),
    "mirna": ("*mirnas.quantification.txt",),
    "methylation": ("*level3betas.txt",),
    "cna": ("*gene_level_copy_number*.tsv",),
    "protein": ("*RPPA_data.tsv",),
    "mutations": ("*.maf",),
}
# What a download or a run holds beside the samples.
OTHER_FILES = ("MANIFEST.txt", "annotations.txt", "gdc_manifest*", "README*", "*.summary", "tx2gene*")
OTHER_FOLDERS = ("logs", "aux_info", "libParams", "__MACOSX")

_ONE_SAMPLE = (
    *("tpm_unstranded", "reads_per_million_miRNA_mapped", "min_copy_number", "NumReads", "est_counts"),
    *("expected_count", "protein_expression"),
)
_SEGMENTS = "segments. Use copy number by gene instead, such as GISTIC's all_data_by_genes.txt"
_OTHER_LISTS = {
    "Segment_Mean": _SEGMENTS,
    "seg.mean": _SEGMENTS,
    "genes_in_peak": "GISTIC's peaks, and no samples. Use copy number by gene, such as all_data_by_genes.txt",
    "Site1_Hugo_Symbol": "structural variants. Make a table of them with a 0 or 1 for each sample and gene",
}


def holds_one_sample(table: Table) -> bool:
    n_measures = len({*map(plain, table.header)} & {*map(plain, QUANTITIES)})
    return table.header[0] == "N_unmapped" or n_measures > 1 or not set(_ONE_SAMPLE).isdisjoint(table.header)


def id_column(table: Table) -> str | None:
    """GDC's RPPA files start with a catalogue's numbers."""
    return "peptide_target" if "peptide_target" in table.header else None


def refuse_other_lists(table: Table) -> None:
    if telling := next((name for name in _OTHER_LISTS if name in table.header[:100]), None):
        raise ValueError(f"{table.path} has a column {telling!r}, so it lists {_OTHER_LISTS[telling]}.")
