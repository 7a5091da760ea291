import pytest

from beliefvine.errors import InvalidInputError
from beliefvine.io.tables.matrix import read_matrix

MATRIX = [[1, 0.5, -0.25], [0.5, 1, 0], [-0.25, 0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "1 0.5 -0.25\n0.5  1  0\n-0.25 0 1",
        "1,0.5,-0.25\r\n0.5,1,0\r\n\r\n-0.25,0,1\r\n",
        "1, .5, −.25\n.5, 1, 0\n-.25, 0, 1",
        "1 0,5 -0,25\n0,5 1 0\n-0,25 0 1",
        "1,000;0,500;-0,250\n0,500;1,000;0,000\n-0,250;0,000;1,000",
        "1\n0,5 1\n-0,25 0 1",
        "1\n0.5,1\n-0.25,0,1",
        "1 0,5 -0,25\n1 0\n1",
        "1\t0.5\t-0.25\n\t1\t0\n\t\t1",
        "1\t0.5\t-0.25\t\r\n0.5\t1\t0\t\r\n-0.25\t0\t1\t\r\n\r\n",  # as UNINET writes it
        "[[ 1.  0.5 -0.25]\n [ 0.5  1.  0. ]\n [-0.25  0.  1. ]]",
        "[[1, 0.5, -0.25],\n [0.5, 1, 0],\n [-0.25, 0, 1]]",
    ],
)
def test_without_names(text):
    names, matrix = read_matrix(text)
    assert (names, matrix.tolist()) == (None, MATRIX)


@pytest.mark.parametrize(
    "text",
    [
        "\tx1\tx2\tC\nx1\t1\t0,5\t-0,25\nx2\t0,5\t1\t0\nC\t-0,25\t0\t1",
        "Correlations\n\nnode,x1,x2,C\nx1,1,,\nx2,0.5,1,\nC,-0.25,0,1",
        "x1 x2 C\n1 0.5 -0.25\n0.5 1 0\n-0.25 0 1",
        "x1 1\nx2 0.5 1\nC -0.25 0 1",
        "| |x1|x2|C|\n|-|-|-|-|\n|x1|1|.5|-.25|\n|x2|-|1|0|\n|C|-|-|1|",
        ",c,X1,X2\nx1,-0.25,1,0.5\nx2,0,0.5,1\nC,1,-0.25,0",
    ],
)
def test_with_names(text):
    names, matrix = read_matrix(text)
    assert (names, matrix.tolist()) == (["x1", "x2", "C"], MATRIX)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "at least two rows"),
        ("1 0.5 0\n0.5 1\n0 0 1", "Line 2 of the matrix has 2 entries, where 3"),
        ("1 0.5\n0.5 one", "Line 2 of the matrix, column 2"),
        ("4;1,200\n1,200;900", "could be 1200 or 1.200"),
        (",A,B\nB,1\nA,0,1", "the same order"),
        ("A A\n1 0\n0 1", "'A' twice"),
        ("A B C\n1 0\n0 1", "2 rows, but 3 names"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InvalidInputError, match=message):
        read_matrix(text)
