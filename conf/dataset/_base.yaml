_target_: sentiment_lab.data.dataset.Dataset

# Where the data is: a file, a .zip, a folder of classes or of splits, or a list of those.
path: null
val_path: null
test_path: null
labels_path: null  # if the labels of `path` are in a file of their own, one to a line
unlabelled_path: null  # for Word2Vec: a plain file with one text to a line

# How to read it. null means: as the file itself shows.
encoding: utf-8
delimiter: null
header: null
sheet: null
text_column: null  # a name, a number from 1, a dotted path, or a list to join: [title,body]
label_column: null  # likewise; a list names columns of 0 and 1: [joy,anger]; none: no labels
group_column: null  # rows with one value here stay on one side of every drawn split
split_column: null  # holds train, val or test; none ignores a column called split
slice_columns: null  # the report breaks scores down by these, such as [airline]
where: null  # keeps the matching rows, such as {answer:accept}
label_separator: null  # cuts a cell into several labels; none keeps it whole
multilabel: null  # true: an empty row has no label that applies; false skips rows with several
ordered: null  # whether the classes are ratings
label_map: null  # such as {1:negative,2:negative,3:null,4:positive,5:positive}
positive_label: null
classes: null  # in the order to show, or each with a description; the file may then lack labels

# How to draw the splits that are not supplied.
val_share: null  # null is a tenth
test_share: null
split_seed: 0
resplit: false  # pool the supplied splits and draw all of them anew
cross_validate: null  # null: if the rows are few, and no split is supplied or sized
folds: null
fold: 0
limit: null  # a stratified sample of that many training rows
