import numpy as np
import pytest
import scipy.stats

import simsupport as ss
from simsupport.study.summaries import crossing, paired_interval, summarise

SMALL = ss.Scenario(20, 3)


def by_chance(X, y, rng):
    """Succeed with probability n / 100."""
    return SMALL.beta * (rng.random() < len(y) / 100)


@pytest.fixture(scope="module")
def study():
    methods = {"_$a$ <b>|é": by_chance, "lasso": ss.oracle_lasso}
    return ss.compare(methods, SMALL, n=[10, 40, 70, 100], replicates=100)


def test_intervals_are_wilsons(study):
    for row in study.table.itertuples():
        test = scipy.stats.binomtest(round(row.success * 100), 100)
        assert (row.ci_low, row.ci_high) == pytest.approx(test.proportion_ci(method="wilson"))


def test_differences_count_discordant_draws(study):
    wide = study.rows.pivot_table("success", ["n", "replicate"], "method")
    gap = (wide.iloc[:, 0] - wide["lasso"]).groupby("n")
    found = study.differences("lasso")
    np.testing.assert_allclose(found.difference, gap.mean())
    np.testing.assert_array_equal(found.wins, gap.agg(lambda d: (d > 0).sum()))
    with pytest.raises(ValueError, match="baseline"):
        study.differences("ridge")


@pytest.mark.parametrize(("win", "loss"), [(0.3, 0.2), (0.1, 0.01), (0.02, 0.02)])
def test_the_paired_interval_covers(win, loss):
    counts = np.random.default_rng(0).multinomial(100, [win, loss, 1 - win - loss], 20_000)
    low, high = paired_interval(counts[:, 0], counts[:, 1], 100)
    assert 0.94 < np.mean((low <= win - loss) & (win - loss <= high)) < 0.995


def test_transition_brackets_a_known_curve(study):
    found = study.transition(0.55).iloc[0]
    assert found.ci_low < 55 / SMALL.unit < found.ci_high
    curve = study.table.query("not oracle")
    assert np.interp(found.ci_low, curve.n_ps, curve.ci_high) == pytest.approx(0.55)
    assert np.interp(found.ci_high, curve.n_ps, curve.ci_low) == pytest.approx(0.55)
    assert found.n == pytest.approx(found.n_ps * SMALL.unit)
    assert np.isnan(study.transition(0.001).n_ps[0])


def test_crossing_pools_a_dip():
    sizes, rates = np.array([1, 2, 3, 4]), np.array([0.1, 0.6, 0.2, 0.8])
    found = [crossing(sizes, rates, target) for target in (0.05, 0.1, 0.6, 0.9)]
    assert found == pytest.approx([0, 1, 3.5, np.inf])


@pytest.mark.parametrize("kind", ["curves", "bars"])
def test_plots_show_the_table_and_names_as_typed(study, kind):
    figure = study.plot(kind)
    figure.draw_without_rendering()
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert labels == [r"_\$a\$ <b>|é", "lasso (oracle)"]
    (ax,) = figure.axes
    drawn = ax.lines[1].get_ydata() if kind == "curves" else ax.containers[1].datavalues
    np.testing.assert_array_equal(drawn, study.table.query("oracle").success)


def test_one_method_gets_a_series_per_p_and_namesakes_stay_apart():
    scenarios = [ss.Scenario(p, 3, link) for link in ("sine", "cubic") for p in (20, 40)]
    one = ss.compare({"lasso": ss.oracle_lasso}, scenarios, [2, 4], 5)
    assert [len(ax.lines) for ax in one.plot().axes] == [2, 2]
    with pytest.raises(ValueError, match=r"from \['success', 'seconds'\]"):
        one.plot(metric="fdr")
    twins = [ss.Scenario(20, 3, link) for link in (lambda z: z, lambda z: 2 * z)]
    assert len(ss.compare({"lasso": ss.oracle_lasso}, twins, [2], 5).plot().axes) == 2


def test_html_escapes_names_and_tables_record_their_origin(study):
    assert "&lt;b&gt;" in study._repr_html_()
    assert study.table.attrs["seed"] == 0
    assert study.table.attrs["versions"]["numpy"] == np.__version__


def test_the_printed_table_tells_scenarios_apart():
    scenarios = [SMALL, ss.Scenario(20, 4), ss.Scenario(20, 4, noise=2)]
    study = ss.compare({"lasso": ss.oracle_lasso}, scenarios, n=50, replicates=5)
    assert repr(study).splitlines()[1].split()[4:8] == ["p", "s", "noise_sd", "n"]


def test_one_sample_size_is_drawn_as_bars():
    study = ss.compare({"a": by_chance, "b": by_chance}, SMALL, n=50, replicates=5)
    assert len(study.plot().axes[0].patches) == 2


def test_every_other_metric_has_students_interval_or_wilsons():
    metrics = {"first": lambda b, draw: draw.y[0], "up": lambda b, draw: draw.y[0] > 0}
    study = ss.compare({"m": lambda X, y: X.T @ y}, SMALL, n=30, replicates=40, metrics=metrics)
    row, rows = study.table.iloc[0], study.rows
    for name in ("first", "direction_error"):
        expected = scipy.stats.ttest_1samp(rows[name], 0).confidence_interval()
        assert row[[f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(expected)
    expected = scipy.stats.binomtest(int(rows.up.sum()), 40).proportion_ci(method="wilson")
    assert (row.up_low, row.up_high) == pytest.approx(expected)
    assert row.true_positives_low < row.true_positives == row.true_positives_high == 3


@pytest.mark.parametrize("rate", [0.005, 0.02, 0.1, 1])
def test_the_interval_of_a_rare_count_covers(rate):
    counts = np.random.default_rng(0).poisson(rate, 100 * 2000).astype(float)
    _, low, high = summarise(counts, np.arange(0, len(counts) + 1, 100), rate=False, step=1.0)
    assert np.mean((low <= rate) & (rate <= high)) > 0.93


@pytest.fixture(scope="module")
def swept():
    def screen(X, y, cut):
        return X.T @ y * (abs(X.T @ y) > cut * len(y))

    def model(rho, noise):
        return ss.Scenario(12, 3, design=ss.Toeplitz(rho), noise=noise)

    methods = {"screen": ss.sweep(screen, cut=[0.3, 0.6]), "path": ss.oracle(ss.lasso_path)}
    scenarios = ss.sweep(model, rho=[0.6, 0, 0.3], noise=[1, 2])
    return ss.compare(methods, scenarios, n=[30, 60], replicates=4)


@pytest.mark.parametrize(
    ("x", "title", "rows", "column"),
    [
        ("n", "ρ = 0.6, noise SD = 1", "rho == 0.6 and noise_sd == 1 and cut == 0.3", "n"),
        ("rho", "noise SD = 1, n = 30", "n == 30 and noise_sd == 1 and cut == 0.3", "rho"),
        ("noise", "ρ = 0.6, n = 30", "n == 30 and rho == 0.6 and cut == 0.3", "noise_sd"),
        ("cut", "noise SD = 1, n = 30", "scenario == 0 and n == 30 and cut > 0", "cut"),
    ],
)
def test_any_setting_can_be_the_x_axis(swept, x, title, rows, column):
    study = swept.query("scenario < 2") if x == "cut" else swept
    ax = study.plot(metric="f1", x=x).axes[0]
    assert ax.get_title() == title
    expected = swept.table.query(rows).sort_values(column)
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), expected[[column, "f1"]])
    if x == "cut":
        assert ax.lines[1].get_ydata().tolist() == [swept.table.f1[2]] * 2


def test_a_method_keeps_its_colour_when_another_is_left_out():
    study = ss.compare({"lasso": ss.oracle_lasso, "m": by_chance}, SMALL, n=[20, 40], replicates=2)
    last = (study.plot(metric=metric).axes[0].lines[-1] for metric in ("success", "f1"))
    assert len({line.get_color() for line in last}) == 1


def test_the_roc_plot_has_curves_for_paths_and_points_for_selections(swept):
    study = swept.query("scenario == 0 and n == 30")
    curve, point, _ = study.plot("roc").axes[0].lines
    columns = ["false_positives", "true_positives"]
    np.testing.assert_array_equal(curve.get_xydata(), study.curves[columns])
    np.testing.assert_array_equal(point.get_xydata(), study.table[columns][:1])


def test_differences_in_any_metric_are_paired(swept):
    rows = swept.rows.query("scenario == 0 and n == 30")
    a, b = (rows[rows.method == name].direction_error for name in ("screen, cut = 0.3", "path"))
    found = swept.differences("path", "direction_error").iloc[0]
    expected = scipy.stats.ttest_rel(a.astype(float), b.astype(float)).confidence_interval()
    assert (found.ci_low, found.ci_high) == pytest.approx(expected)


def test_tables_hold_the_numbers_and_show_names_as_typed(study, swept):
    first, second = study.table.iloc[0], study.table.iloc[1]
    cells = [f"{r.success:.2f} ({r.ci_low:.2f}, {r.ci_high:.2f})" for r in (first, second)]
    assert study.to_markdown().splitlines()[:3] == [
        r"| n | \_\$a\$ \<b\>\|é | lasso (oracle) |",
        "| :-- | --: | --: |",
        f"| 10 | {cells[0]} | {cells[1]} |",
    ]
    lines = study.to_latex(["success", "f1"], 1, intervals=False).splitlines()
    assert lines[4].startswith(r"10 & \_\$a\$ \textless{}b\textgreater{}\textbar{}é & ")
    assert lines[5] == rf"10 & lasso (oracle) & {second.success:.1f} &  \\"
    assert swept.to_markdown().startswith("| ρ | noise SD | n | screen, cut = 0.3 |")


def test_tables_keep_small_numbers_and_suit_pdflatex():
    values = {"small": -0.00123, "tiny": 2e-9, "zero": 0.0, "plain": 0.5}
    metrics = {name: lambda b, draw, value=value: value for name, value in values.items()}
    study = ss.compare({"ℓ₁-2 λ≥Σ": by_chance}, SMALL, n=9, replicates=2, metrics=metrics)
    assert study.to_latex(list(values), intervals=False).splitlines()[4] == (
        r"9 & $\ell$$_1$-2 $\lambda$$\geq$$\Sigma$ & $-$0.0012 & 2.00e-09 & 0.00 & 0.50 \\"
    )
    assert study.to_markdown("small", 2, intervals=False).endswith("| 9 | 0.00 |\n")


@pytest.mark.parametrize(
    ("change", "heading"),
    [
        ({"link": "cubic", "design": ss.Spherical()}, "| link | ρ | n |"),
        ({"link": "cubic", "p": 30}, "| link | p | n |"),
        ({"noise": 2, "design": ss.MultivariateT(9)}, "| design | noise SD | n |"),
    ],
)
def test_a_difference_is_not_put_down_to_one_of_two_changes(change, heading):
    scenarios = [SMALL, ss.Scenario(**{"p": 20, "s": 3} | change)]
    study = ss.compare({"m": lambda X, y: X[0]}, scenarios, n=9, replicates=1)
    assert study.to_markdown().startswith(heading)


def test_methods_that_tie_on_a_few_draws_are_not_proved_equal():
    twins = dict.fromkeys("ab", lambda X, y: SMALL.beta)
    found = ss.compare(twins, SMALL, n=9, replicates=5).differences(metric="f1").iloc[0]
    half = scipy.stats.t.ppf(0.975, 4) * np.sqrt(2 * 0.25**2 / 4 / 5)
    assert (found.ci_low, found.ci_high) == pytest.approx((-half, half))


def test_a_table_given_as_the_design_gets_advice():
    with pytest.raises(ValueError, match=r"Rows\(X\)"):
        ss.Scenario(3, design=np.ones((50, 3)))


@pytest.mark.parametrize(("method", "most"), [(ss.oracle_lasso, 50), (by_chance, 75)])
def test_rows_take_few_bytes_each(method, most):
    rows = ss.compare({"m": method}, SMALL, n=20, replicates=50).rows
    assert sum(getattr(c.array, "codes", c).nbytes for _, c in rows.items()) / len(rows) <= most
