-- A few statements over many rows, so that a few loops make nearly all of the trace.
CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, score INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 75000)
INSERT INTO t SELECT i, printf('name-%x', i * 2654435761 % 1000003), i * 7919 % 1000 FROM n;
CREATE INDEX by_name ON t(name);
SELECT count(*), sum(score) FROM t WHERE name LIKE '%a%b%';
SELECT score, count(*) FROM t GROUP BY score ORDER BY 2 DESC, 1 LIMIT 3;
UPDATE t SET score = score + length(name) WHERE id % 3 = 0;
SELECT count(*) FROM t a JOIN t b ON a.name = b.name WHERE a.score < 300;
DELETE FROM t WHERE score % 5 = 0;
DROP TABLE t;
