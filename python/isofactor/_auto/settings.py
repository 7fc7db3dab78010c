"""Every tuning number of the automatic choice and of the verdict, with its effect.

They were set on benchmarks/development_cases.py; those for views and noisy data, on the real
cases of docs/accuracy.md. Numbers that only guard a division, and those of the stages that also
run alone (cleaning, the projection, the eigensolver, each view), stand with their code.
"""

from dataclasses import dataclass, field

# Neighbourhoods

# The largest k that is tried. Wider ones cost time, and make short cuts between folds.
WIDEST_NEIGHBORHOOD = 50
# With few rows the widest k is one for this many rows, but no less than the second number.
ROWS_PER_NEIGHBOR, NARROWEST_WIDEST = 4, 8
# From this many rows even the second search is on a sample, so shorter lists suffice to clean all.
MANY_ROWS, NEIGHBORS_AMONG_MANY = 18_000, 24
# Below this many, the widest lists still get a chance to join pieces, and are kept if given.
MOST_ROWS_JOINED = 50_000
# A named method gets at least this many neighbours beyond its fewest, or its patches are rigid.
SPARE_NEIGHBORS = 6
# Fitted rows that place a new one. More give smoother factors, and blur the edges.
INTERPOLATED_NEIGHBORS = 12

# Samples

# Rows of the first search, for up to two factors and for more. Time grows in proportion.
FIRST_SAMPLE, FIRST_SAMPLE_OF_MANY_FACTORS = 3000, 5000
# A piece with no more than this many times a sample's rows is taken whole.
SAMPLE_SLACK = 1.5
# A doubtful result is sought again on this many times the rows, up to the largest sample.
SAMPLE_GROWTH, LARGEST_SAMPLE = 4, 50_000
# Growth stops once two samples give factors with this canonical correlation.
UNCHANGED_BY_MORE_ROWS = 0.97
# Of far more rows, so many are fitted and the rest streamed through the map. The second number is
# for rows whose tenth neighbour among the third is the fourth's share of the typical distance: no
# search can prune there, and more rows bring no neighbour nearer.
STREAMED_SAMPLE, SAMPLE_OF_STRANGERS, PROBED_ROWS, STRANGERS = 50_000, 10_000, 2000, 0.6
# A sample that is in pieces, or less than one row in so many distinct, is drawn so much larger.
ROWS_PER_DISTINCT_ROW, STREAMED_GROWTH = 4, 16
# The rows that even the smallest batch gives, and the length of a recording's stretches.
ROWS_OF_EACH_BATCH, STREAMED_STRETCH = 200, 500
# Candidates on up to so many points run at once, each on one thread.
MOST_POINTS_SIDE_BY_SIDE = 8000

# Candidates


@dataclass(frozen=True)
class Round:
    """What one round of the search tries."""

    sizes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # The k of each, in order.
    pca: bool = False
    loops: tuple[int, ...] = ()
    tour: bool = False
    vectors_per_factor: int = 6  # How many eigenvectors an isometric mixture draws on.


def automatic_rounds(d: int) -> list[Round]:
    """A quick round, and one for when that leaves doubt."""
    quick: dict[str, tuple[int, ...]] = {"geodesic": (8, 16), "lem": (12,), "ltsa": (12, 25)}
    further = {"geodesic": (5, 12, 32), "pruned": (7, 12), "lem": (8,)}
    if d <= 3:  # With more factors, these patches cost much and hold too few points.
        further |= {"ltsa": (8, 16, 50), "hlle": (12, 25)}
    return [
        Round(quick, pca=True, loops=(12, 25) if d == 1 else (12,), tour=True),
        Round(further, loops=() if d == 1 else (7, 25), vectors_per_factor=11),
    ]


# For data that do not bend.
LINEAR_ROUND = Round(pca=True)
# For a larger sample whose neighbourhoods grow as in over so many times d + 1 dimensions.
NOISY_GROWTH = 2
AVERAGING_ROUND = Round({"geodesic": (16,), "lem": (8, 12), "ltsa": (12,)}, vectors_per_factor=2)
# For a named method: its own sizes; or else each k, and how far it must exceed the method's fewest.
NAMED_SIZES: dict[str, dict[str, tuple[int, ...]]] = {
    "geodesic": {"geodesic": (5, 8, 12, 20, 32), "pruned": (7, 12)},
    "lem": {"lem": (5, 8, 12, 20, 32)},
}
SIZES_AND_MARGINS = ((8, 2), (12, 6), (25, 12), (50, 24))
# With a named method, loops are sought only if they were declared, and at these sizes.
DECLARED_LOOP_SIZES = (12, 25)
# A k that leaves the graph in pieces grows by this factor.
NEIGHBORHOOD_GROWTH = 1.5
# The eigensolver's tolerances. Spare eigenvectors only span a space to search, so are rough.
CANDIDATE_TOLERANCE, SPARE_VECTOR_TOLERANCE = 1e-4, 1e-2
# An isometric mixture draws on at most the first number of eigenvectors, plus the second for each
# factor; and on one for this many points.
MOST_VECTORS, MOST_VECTORS_PER_FACTOR, POINTS_PER_VECTOR = 18, 2, 3
# Patches that an isometric mixture is fitted on, and the optimiser's limits.
ISOMETRY_PATCHES, ISOMETRY_TOLERANCE, ISOMETRY_ITERATIONS = 500, 1e-5, 150
# Rounds off its loss, which is a norm and not its square so that bad patches count little.
ISOMETRY_SMOOTHING = 0.01
# The weight of the rough embedding that holds folds apart. More would also keep its errors.
PRUNING_WEIGHT = 0.5
# After pruning at k, neighbours are sought again at the first number times k, plus the second.
AFTER_PRUNING = (2, 4)

# Loops

# Laplacian eigenvectors that are searched for angles, and for the angle of a single factor; at most
# one for this many points. More find thinner loops.
LOOP_VECTORS, LOOP_VECTORS_OF_A_CURVE, POINTS_PER_LOOP_VECTOR = 30, 8, 8
LOOP_VECTOR_TOLERANCE = 3e-2
# How far apart in the spectrum a loop's two halves may stand: in places, and as a ratio of values.
PAIR_SPAN, PAIR_RATIO = 4, 3
# Eigenvectors with values in this range, relative to a pair's, are mixed into it.
PEER_RANGE = (0.6, 1.5)
# Points and steps of the search for a mixture of constant modulus, and the spread that it may keep.
MODULUS_POINTS, MODULUS_STEPS, MOST_MODULUS_SPREAD = 600, 60, 0.42
# Averagings that cancel opposite vortices. After them the modulus must exceed the second number at
# all but the third's share of points, or a vortex is left.
RELAXATIONS, LEAST_MODULUS, MODULUS_QUANTILE = 16, 0.45, 0.002
# An eigenvector with more of its energy in the harmonics of a known angle is dropped.
MOST_HARMONIC_SHARE = 0.4
# Proposals that are smoothed for each loop, and the limits of that solve.
LOOP_TRIALS, SMOOTHING_TOLERANCE, SMOOTHING_ITERATIONS = 5, 1e-3, 3000
# Smoothing removes all the energy of an angle that does not wind. A loop must keep this share.
LEAST_SURVIVING_ENERGY = 0.4
# The share of the energy on the top one in so many edges: about 0.17 for a loop, 0.5 for a vortex.
CORE_EDGES, MOST_CONCENTRATION = 50, 0.28
# A proposal may exceed that by this factor before it is smoothed.
ROUGH_CONCENTRATION = 1.4
# A new angle that depends more on the known ones is no new factor.
MOST_LOOP_DEPENDENCE = 0.4
# Of so many cuts across a loop, the thinnest must cross this share of the edges that the third
# number's quantile does. Otherwise the loop is closed only by a short cut.
CUTS, THINNEST_CUT, USUAL_CUT = 128, 0.08, 0.75
# A loop is cut open by a jump of this many times the neighbourhood radius at this quantile.
CUT_JUMP, CUT_RADIUS_QUANTILE = 2, 0.9
# A closed tour is tried for up to this many points. Its cost is quadratic.
MOST_TOUR_POINTS = 400
# Gaps are regular below this spread of their log ratios, which is 1.8 for random times.
REGULAR_GAPS = 0.7
# The widest gap of a closed tour, in local mean gaps: if they are regular; and else beyond log n,
# which chance passes once in 50. The local mean takes this many gaps on either side.
WIDEST_REGULAR_GAP, WIDEST_RANDOM_GAP, GAPS_EACH_SIDE = 3.5, 4, 10
# Nor may a random gap that stands out reach this share of the typical distance between rows.
GAP_OF_STRANGERS = 0.85
# No coarse ring replaces a tour whose typical step is below this share of that distance.
SHORT_STEPS = 0.4

# The score and the contest

# Steps are taken to this many neighbours, but to no more than one for so many points.
SCORE_NEIGHBORS, POINTS_PER_SCORE_NEIGHBOR = 10, 30
# The entropy estimate: more neighbours lower its noise and hide fine dependence; and its queries.
ENTROPY_NEIGHBORS, ENTROPY_QUERIES = 5, 2000
# The weight of the squared dependence, which settles ties between a thin sheet and its bends.
DEPENDENCE_WEIGHT = 0.5
# The degree of the polynomials of ranks. Higher ones see finer dependence, and more chance.
MODE_DEGREE = 4
# A loop is entered only once it is known to close, and the score hardly feels one cut in a curve.
CLOSED_CURVE_BONUS = 0.2
# A rival this far behind, in nats, has 1/e of the winner's weight in the blend.
BLEND_SCALE = 0.12
# Rivals join the blend if each of their factors has this rank correlation with the winner's.
SAME_FACTOR = 0.8
# Candidates this close to the winner are checked for folds, and those that fold get the penalty.
NEAR_TIE, FOLD_PENALTY = 0.5, 1.0
# A fold overlaps by this much, and this many times more than a rival, so that noise cannot decide.
OVERLAP_OF_A_FOLD, EXCESS_OF_A_FOLD = 0.05, 3
# A trusted result that a second method matches this closely ends the search.
SETTLED_AGREEMENT = 0.99

# Straightening

# The ratio of extents from which a factor counts as the longer, and its bends are taken out.
THIN_RATIO = 2.5
# Degrees of a bend for each unit of that ratio, and their range.
BEND_DEGREES_PER_RATIO, BEND_DEGREES = 2, (4, 16)
# Passes, the standard errors that a coefficient needs, and the range of the change in width.
STRAIGHTENING_PASSES, BEND_SIGNIFICANCE, WIDTH_CHANGE = 2, 2.5, (0.5, 2)
# Straightening that adds more shear has undone a real dependence, and is dropped.
SHEAR_FROM_STRAIGHTENING = 0.1

# Arc length

# Slopes and metrics use up to so many neighbours, and one for this many points.
SLOPE_NEIGHBORS, METRIC_NEIGHBORS, POINTS_PER_SLOPE_NEIGHBOR = 12, 16, 24
# Slopes are averaged in bins of so many points, in this range of bins. More follow noise.
POINTS_PER_BIN, BINS = 100, (6, 24)
# No bin's slope counts as less than this share of the mean, or a gap would get endless length.
LEAST_SLOPE = 0.05

# The number of factors

# Patch sizes, which shrink so that the largest holds one in so many points; and patches of each.
PATCH_SIZES, POINTS_PER_PATCH_POINT, PATCHES = (15, 30, 60, 120), 3, 120
# No patch is smaller than the first number, nor the largest smaller than the second.
SMALLEST_PATCH, SMALLEST_LARGEST_PATCH = 5, 8
# Added to every relative variance, or the gap between curvature and nothing would be the largest.
VARIANCE_FLOOR = 0.02
# The last column is a dimension if it has this share in the largest patches, and that share of it
# in the others.
FILLED, FILLED_IN_SMALL_PATCHES = 0.35, 0.8
# Up to so many points with no gap above the second number are a curve if the third neighbour is
# this much further than the second: 1.4 times on a curve, and 1.2 times on a sheet. So are more
# points, if the gap after one dimension rivals the largest.
SPARSE_POINTS, GAP_OF_A_SHEET, SPACING_OF_A_CURVE = 200, 1.3, 1.3
# Below this log gap the count is checked, on geodesics at this k.
CLEAR_GAP, COUNTING_NEIGHBORS = 0.5, 12
# A factor goes if the gap before it has this share of the largest, and it is this dependent.
RIVAL_GAP, DEPENDENCE_OF_A_SPARE_FACTOR = 0.7, 0.45

# Independent subspaces

# With fewer rows every source passes for Gaussian. All is learned on up to the second number.
FEWEST_SPLIT_ROWS, SPLIT_ROWS = 200, 6000
# From this many factors, or where the tenth neighbour is this far as a share of any other row, the
# split comes before the search.
SPLIT_FIRST, SPARSE_NEIGHBORS = 4, 0.45
# With so many rows, or a flat spectrum, a bend would show as a tie between sources.
ROWS_TO_SEE_BENDS = 1000
# Up to this width the whole covariance is cheaper than so many subspace iterations.
WIDEST_COVARIANCE, SIGNAL_ITERATIONS = 1000, 2
# An axis is unmixed if it has this many times the noise's variance, and this share of the first's.
ABOVE_NOISE, SMALLEST_SHARE = 2.0, 1e-9
# The most axes; the most beside a trusted fit; and the rows for each, or ICA would fit chance.
SIGNAL_AXES, AXES_BESIDE_A_TRUSTED_FIT, ROWS_PER_AXIS = 160, 32, 15
# A spectrum is flat if its top is within this factor of that of white noise.
FLAT_SPECTRUM = 1.1
# Steps of each of ICA's two passes over many axes. Sources within a subspace never settle.
SOURCE_STEPS = 40
# How often the sources of poorly fitted subspaces are unmixed again.
SOURCE_RESTARTS = 2
# Noise, in standard deviations, without which a trace of another source orders a level's rows.
DITHER = 0.2
# A factor has levels if its widest gaps make up this share of its range without these tails.
GAPS_OF_LEVELS, TAIL_OF_LEVELS = 0.4, 0.05
# The mean squared association above chance, plus so many standard errors, that joins two groups.
TIE, TIE_ERRORS = 0.03, 4
# The squared mean product that joins three sources, clipped so; and the most that are checked.
TRIPLE_TIE, TRIPLE_CLIP, MOST_IN_TRIPLES = 0.2, 2, 40
# A source belongs to a factor whose splines explain this much of it, above chance.
ECHO = 0.1
# A lone source is noise below this negentropy times rows. ICA finds more among more of them.
GAUSSIAN, GAUSSIAN_PER_SOURCE = 6, 1.5
# Beside curves, so is one with under this share, if it has this kurtosis or another's variance to
# within this factor.
FAINT, SPIKY, ALIKE = 0.05, 3.5, 1.25
# The rows of a subspace's quick fit as a curve, and of its full search for up to so many factors.
CURVE_ROWS, SHEET_ROWS, MOST_IN_A_SUBSPACE = 800, 2500, 3
# The quick fit's widest k, and the k by which its sample favours sparse stretches.
CURVE_NEIGHBORS, DENSITY_NEIGHBORS = 25, 10
CURVE_ROUND = Round({"geodesic": (8,), "lem": (12,)}, pca=True, loops=(12, 25))
COIL_ROUND = Round({"geodesic": (4, 6), "pruned": (7,)})  # Few short cuts, and no loops.
# A loop gives way to an open curve that leaves at most this share of what it leaves.
OPENED = 0.8
# The levels of an angle: their gaps over those within, the fewest, and the rows that each needs.
LEVEL_CONTRAST, LEVELS_OF_A_LOOP, ROWS_PER_LEVEL = 2, 6, 3
# Knots of the splines that say how much a factor explains. More follow finer wiggles, and noise.
KNOTS = 16
# The share of a subspace's signal that settles it as a curve; and as a loop, since a short cut
# closes a coil and loses only its tails. That outweighs the doubts of the local checks.
ON_A_CURVE, ON_A_LOOP = 0.97, 0.995
# A split is believed only if each subspace is explained so far, and the dependence between them is
# below the second number plus the third over the root of the rows.
LEAST_EXPLAINED, SUBSPACE_DEPENDENCE, SUBSPACE_DEPENDENCE_BY_CHANCE = 0.8, 0.17, 3
# It is trusted below this share of that dependence, which is about the ordinary fit's limit.
TRUSTED_SHARE = 0.75
# And only if all of them together have less total correlation, in nats, by the distances from so
# many rows to this neighbour. Functions of a few hidden factors can be independent in pairs.
MOST_JOINT_DEPENDENCE, JOINT_QUERIES, JOINT_NEIGHBORS = 0.35, 1000, 5
# What a split leaves out must be weaker than its weakest part by this factor, or the choice is in
# doubt; and with so many such subspaces left out, it is arbitrary.
LEFT_OUT_MARGIN, MOST_LEFT_OUT = 1.5, 2
# From so many lines that each lie this close to one column, by cosine, nothing was ever mixed.
FEWEST_UNMIXED, UNMIXED = 4, 0.9
# A subspace's shape ignores an axis this many times stronger, if they correlate within so many
# standard errors.
FAR_STRONGER, CHANCE_ERRORS = 5, 3
# A recount thins the rows, down to so many, until a patch has this many times the noise's variance.
FEWEST_COUNTED_ROWS, PATCH_OVER_NOISE = 200, 3

# Peeling

# The rows and the rounds with which the strong factors' model is sharpened, and the steps with
# which each row is then projected on it.
SURFACE_ROWS, SURFACE_ROUNDS, SURFACE_STEPS = 2000, 3, 2
# The plain remainder is searched only if that projection leaves this share of its variance.
OFF_THE_SURFACE = 0.1
# Below this share of the strongest axis's variance, the splines' own error hides any factor.
FAINTEST = 1e-5
# A remainder with a higher kurtosis is the model's error at a few rows, such as the corners.
PEELED_KURTOSIS = 20
# The strong factors absorb what of a faint one lies along them, which makes it look this dependent.
PEELED_DEPENDENCE = 0.45
# What is left may be a factor if it correlates less than this between rows of like factors.
ROUGH_REMAINDER = 0.5
# Its axes that are unmixed. The factor's subspace must hold the second share of their variance,
# and the factor must explain the third of that.
PEELED_AXES, PEELED_SHARE, PEELED_EXPLAINED = 10, 0.5, 0.6

# The gate, which spares a trusted fit the race of views

# The rows, columns and neighbours that it looks at, and in which views.
GATE_ROWS, GATE_COLUMNS, GATE_NEIGHBORS = 500, 200, 3
GATE_VIEWS = ("standardize", "cosine")
# A fit that leaves more of one of those views unexplained is challenged, which costs only time.
MOST_UNEXPLAINED = 0.1

# Images

# Samples with a shorter side are taken for tables or sets of points.
SHORTEST_IMAGE_SIDE = 12
# A ground is plain if the border's noise is under this share of the objects' contrast, and they
# cover at most the second share of the pixels. Larger objects show their factors in inner detail,
# which "transport" blurs: it then takes the two sides of a turning object for one.
MOST_GROUND_NOISE, MOST_COVERED = 0.25, 0.25

# The race of views

# With more factors the race is slow, and its sample too sparse to judge by.
MOST_RACED_FACTORS = 8
# In the order in which they win a tie.
RACED_VIEWS = ("raw", "standardize", "rank", "log", "sqrt", "cosine", "correlation", "hellinger")
# A view that normalises rows needs this many columns beyond the factors, or it makes up a sphere.
SPARE_COLUMNS = 3
# The rows of the race. Of dense rows it sees as many random columns as make so many cells.
RACE_ROWS, RACE_CELLS = 1500, 2_000_000
# A view is cut to the components above its noise and a few more, up to so many; and the iterations.
RACE_SPARE_AXES, RACE_AXES, RACE_ITERATIONS = 2, 40, 3
# Fewer columns are kept whole.
NARROWEST_CUT = 12
# The leading components of each view that are to be explained; at most one for so many rows.
TARGETS, ROWS_PER_TARGET = 10, 8
# The degree of the functions that explain them, for a single factor and for more. It falls until
# there is one function for so many rows.
MERIT_DEGREE_OF_A_CURVE, MERIT_DEGREE, ROWS_PER_FUNCTION = 8, 6, 6
# By which share another view must explain more than the first. Less makes the choice unstable.
VIEW_MARGIN = 0.08
# A view that keeps this share of the raw neighbours wins only with a trusted fit.
SAME_GEOMETRY = 0.7
# Among the other views, the earliest that is this near the best leads.
VIEW_TIE = 0.01
# By which share a coarse candidate must explain more than the search did in the same view.
COARSE_MARGIN = 0.05
# Against the search, a merit falls by the exponential of this times the squared dependence.
MERIT_DEPENDENCE_WEIGHT = 0.3
# The components that one more factor must explain, where views disagree on the count.
FACTOR_PRICE = 1.0
# A rival that explains this share less has 1/e of the winner's weight in the blend of coarse
# candidates, and joins it if each of its factors has this correlation with the winner's.
COARSE_BLEND_SCALE, COARSE_SAME_FACTOR = 0.05, 0.7

# Coarse candidates, for noisy data

# The wide neighbourhood, or one for so many rows; and the narrow one likewise, with its least.
WIDE_NEIGHBORS, ROWS_PER_WIDE_NEIGHBOR = 40, 8
NARROW_NEIGHBORS, ROWS_PER_NARROW_NEIGHBOR, FEWEST_NARROW_NEIGHBORS = 8, 12, 5
# Cluster centres that stand for the rows, if each gets so many; and Lloyd's steps.
CENTRES, ROWS_PER_CENTRE, LLOYD_STEPS = 200, 3, 5
# Steps of the search for a ring's plane, and the harmonics that its angle takes with it.
RING_STEPS, RING_HARMONICS = 30, 3
# A ring that was not declared must be hollow: its radius varies by at most this share of its mean.
HOLLOW = 0.3
# Repeated readings show as many clumps among so many rows at this k, in a fit with this misfit.
# Thin, clean strips also break at that k, but have less misfit.
REPEAT_ROWS, REPEAT_NEIGHBORS, MISFIT_OF_REPEATS = 5000, 3, 0.6

# Recordings

# Rows whose steps are looked at. With fewer than the second number, steps are not used.
TIMED_ROWS, FEWEST_TIMED_ROWS = 6000, 400
# More factors leave too few steps in a neighbourhood to measure by.
MOST_TIMED_FACTORS = 5
# Slow features mix bumps round so many centres, or one for so many rows; and their ridge.
SLOW_CENTRES, ROWS_PER_SLOW_CENTRE, SLOW_RIDGE = 100, 20, 0.01
# Rows this many smoothing widths apart share next to no noise.
SLOW_LAG = 3
# Slow features win if they change by this share of what the other factors do, and keep the second
# share of their merit.
SLOW_MARGIN, SLOW_MERIT = 0.9, 0.5
# The steps' metric: on so many principal axes, it ranks so many Euclidean neighbours, so often,
# from the steps of the first so many; and paths then follow so many.
METRIC_AXES, METRIC_CANDIDATES, METRIC_PASSES = 16, 80, 2
POOLED_STEPS, METRIC_GRAPH_NEIGHBORS = 25, 15
METRIC_ROUND = Round({"geodesic": (16,), "ltsa": (25,), "hlle": (25,)}, pca=True, loops=(12,))
# Regions in which steps are made white, a floor for their variances, and the optimiser's limit.
EVENED_REGIONS, EVENED_RIDGE, EVENED_ITERATIONS = 1200, 1e-3, 40
# The last rotation is sought in steps of so many degrees, on so many rows and quantiles, so often.
TURN_DEGREES, TURN_ROWS, TURN_QUANTILES, TURN_SWEEPS = 1.5, 3000, 50, 3
# A fit whose steps depend less than this on other factors has nothing to gain from their metric.
# Its rival must leave at most the second share of that, and keep the third of its merit.
INDEPENDENT_STEPS, METRIC_MARGIN, METRIC_MERIT = 0.08, 0.75, 0.7
# Where regions are crossed only once or twice, any bend lowers that figure. So the rival must also
# bring it below this.
DEPENDENT_STEPS = 0.2

# Pieces that are fitted together

# The longest bridge, in root mean square radii of all rows.
NARROW_GAP = 0.4
# So many pieces are clumps of repeats, and may lie this far apart.
MANY_CLUMPS, CLUMP_GAP = 16, 0.75
# Unless they are clumps, pieces further apart than this many of their own radii are separate.
GAP_IN_PIECE_RADII = 2
# So many pieces, this close, may be the levels of a factor, if independent subspaces show that.
FEWEST_LEVELS, LEVEL_GAP = 3, 1.0
# Parallel strips have this share of their variance along one axis, and lie within so many of their
# standard deviations along it.
STRIP_SHARE, STRIP_GAP = 2 / 3, 5

# Groups that share their factors

# A piece is parted at the first of these k that leaves sheets. Less would part any sheet by chance.
SHEET_NEIGHBORS = (8, 5)
# More parts than this are the scraps of a curve, or clumps of repeats.
MOST_SHEETS = 64
# A group that is no piece has so many rows, and this share of the largest one's radius.
SMALLEST_GROUP, LEAST_GROUP_RADIUS = 15, 0.4
# Sheets lie side by side if the usual distance between them is within so many times the least, or
# the second number times the spacing of the rows.
SIDE_BY_SIDE, INTERLEAVED = 2.5, 1.5
# A gap between the levels of a source, in its standard deviations and in those within the levels.
LEAST_LEVEL_GAP, LEVEL_GAP_IN_SPREADS = 0.15, 1.5
# Levels are sought among so many leading axes, in turn. ICA is surer of few; faint gaps need many.
LEVEL_AXES = (4, 6, 8, 32)
# A level needs so many rows for each axis, since with each ICA can set a few rows apart by chance.
LEVEL_ROWS_PER_AXIS = 4
# A surface's thickness is how far one in so many rows lies from that through the others, and at
# least this share of its radius. So many rows of another group are measured against it.
ROWS_PER_HELD_OUT_ROW, THINNEST_SURFACE, OVERLAY_PROBES = 5, 0.002, 500
# A group moves by its mean residual up to so many times, while each gains this share. Rows with
# over so many times the median residual have no say.
SETTLING_STEPS, SETTLING_GAIN, STRAY_RESIDUAL = 30, 0.02, 3
# A centred group within so many thicknesses needs no registration.
SETTLED_MISFIT = 1.3
# A group further off is no copy. One with under so many rows gains more by being taken for one.
MISFIT_OF_A_COPY, MISFIT_OF_A_SMALL_COPY, ROWS_TO_STAND_ALONE = 1.6, 2.5, 200
# Factors match if their effects have this cosine, and this much more than in the other direction.
LEAST_LIKENESS, LEAST_LEAD = 0.5, 0.1
# Smooth functions that the rows tell apart less than this, as for a few levels, have no effect.
EFFECT_CUTOFF = 0.05
# A direction is a position of the groups if they spread along it by this share of the widest.
FAINTEST_POSITION = 0.1

# Measurements

# Overlap compares so many points with up to 8 of like factors, one for so many points.
PROBES, ALIKE_POINTS, POINTS_PER_ALIKE = 1500, 8, 30
# Pairs beyond the first multiple of their neighbourhood's radius overlap. Those beyond the second
# cannot be put down to noise, and count the third number more.
OVERLAP_REACH, FAR_OVERLAP_REACH, FAR_OVERLAP_WEIGHT = 1.5, 2, 2
# Roughness and tearing look at so many neighbours. A tear is a step in rank over the second number
# and over the third times the median.
STEP_NEIGHBORS, TEAR, TEAR_IN_MEDIANS = 4, 0.2, 5
# Local metrics are fitted in so many regions, each of one in so many points, and no fewer than 30.
REGIONS, POINTS_PER_REGION_POINT, SMALLEST_REGION = 60, 16, 30
# An edge this many times steeper than the median is torn, and says nothing of the metric.
TORN_EDGE = 3
# No region's squared scale counts as less than this share of the mean.
LEAST_SCALE = 0.05
# The angles, in degrees, by which a pair is turned to see whether that makes it dependent.
TRIAL_TURNS = (20, 45, 70)
# Groups that are not linked at this k count as detached.
WEAK_LINK_NEIGHBORS = 10

# The verdict

# A factor is in doubt above these; for the last two, below. benchmarks/calibrate.py sets them.
LIMITS = {
    "branching": 0.025,
    "folding": 0.05,
    "forking": 0.047,
    "blur": 0.24,
    "leftover": 0.29,
    "association": 0.18,
    "obliquity": 0.088,
    "anisotropy": 7.11,
    "recurrence": 0.912,
}
# Blur, association and obliquity count this much where the screen, on other evidence, saw no fault.
AFTER_A_CLEAN_SCREEN = 0.5
# A factor fails with this blur, or if longer ones explain this share of it.
DROWNED, REDUNDANT = 0.45, 0.6
# An angle is doubted with this share of the rows in its hole. A filled disc has 0.11.
MOST_IN_A_HOLE = 0.07
# An open factor is doubted if this share of the rows have a neighbour at its other end.
MOST_ON_A_SEAM = 0.002
# A lone column is noise unless a Gaussian would look like it with less than this chance.
GAUSSIAN_COLUMN = 0.001
# A factor this many times longer than another takes on none of its faults.
MUCH_LONGER = 3
# By chance, noise spreads this many times more in its strongest direction than in a usual one.
NOISE_SPREAD = 1.4
# The rows that are reviewed; those that the surface is fitted to, or so many for each factor; and
# those that are compared with columns, batches and the clock.
REVIEWED_ROWS, SURFACE_POINTS, SURFACE_POINTS_PER_FACTOR, CULPRIT_ROWS = 3000, 1200, 150, 500
# The surface's degree in one factor, and in each of a pair. Each kind gets a term for so many rows.
SURFACE_DEGREE, JOINT_DEGREE, ROWS_PER_SURFACE_TERM = 16, 6, 9
# From about this blur, noise alone puts rows of like factors far apart.
BLUR_OF_OVERLAP = 0.05
# A recording counts as so many independent stretches.
STRETCHES = 20
# From this many columns, half of them keep the distances, and a retrial gets only those.
NARROWEST_HALVED = 200
# The rows that advice is tried on, and how far an advised count may be from the one asked for.
TRIAL_ROWS, FURTHEST_ADVISED = 1500, 2
# A factor is a column at this rank correlation. That column counts the rows if it has the second
# with their numbers; it dominates with the third share of the variance, if the factors leave the
# fourth of the standardised columns unexplained.
SAME_AS_A_COLUMN, STEADY, DOMINANT, HIDDEN = 0.98, 0.9995, 0.8, 0.3
# From so many columns, a factor is a gain if it follows the rows' totals and their mean this well.
NARROWEST_WITH_A_GAIN, LIKE_A_GAIN = 12, 0.9
# The share of a factor that batches may explain, and the rank correlation that makes it the clock.
BATCH_SHARE, LIKE_THE_CLOCK = 0.5, 0.9

# Screening. Beyond a limit the search goes on; beyond a grave one, the fit is taken to have failed.

FEWEST_POINTS = 50
MOST_DETACHED = 0.1
MOST_DIMENSION_MARGIN = 0.4
MOST_OVERLAP, GRAVE_OVERLAP = 0.015, 0.3
MOST_TEARING, MOST_ROUGHNESS = 0.1, 0.45
# Noise is this rough; or as rough as the second number, with a grave overlap.
ROUGHNESS_OF_NOISE, ROUGHNESS_OF_OVERLAPPING_NOISE = 0.95, 0.6
# Data with this many more dimensions than factors are noise if they are rough or overlap this much.
EXCESS_DIMENSIONS_OF_NOISE, OVERLAP_OF_NOISE = 4, 0.1
# Small patches understate real noise, which shows in the misfit, so a high misfit lowers the limit.
# Without one, no coarse candidate displaces the search.
MOST_NOISE, MOST_NOISE_WITH_MISFIT, HIGH_MISFIT = 0.2, 0.14, 0.42
GRAVE_DEPENDENCE = 0.8
LEAST_AGREEMENT = 0.96
# The least rotation contrast, or this over the root of the points. Gaussian factors that an
# embedding has distorted gain a little, so it grows by the third number times their dependence.
LEAST_CONTRAST, CONTRAST_BY_CHANCE, CONTRAST_FROM_DEPENDENCE = 0.17, 4, 0.4
# The share of unsampled rows that may lie far from the sample, and the standard deviations of that
# count which are forgiven. The tails of Gaussian factors alone leave about half of it.
MOST_UNCOVERED, UNCOVERED_BY_CHANCE = 0.01, 3


@dataclass(frozen=True)
class Allowance:
    """A limit that grows as sampling and noise alone raised a measurement on flat sheets."""

    base: float
    by_chance: float  # Over the root of the number of points.
    by_noise: float
    by_misfit: float
    usual_misfit: float  # Only the misfit beyond this counts.


MOST_SHEAR = Allowance(0.035, 2, 0.4, 0.15, 0.4)
MOST_STRETCH = Allowance(0.04, 1, 0.4, 0.25, 0.3)
# Noise blurs the edges of the data, which the ranks then read as dependence.
MOST_DEPENDENCE = Allowance(0.14, 1.5, 1, 0.7, 0.35)
