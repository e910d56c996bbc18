-- Many kinds of statement over few rows, as a test suite has them.
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, city TEXT, profile TEXT);
CREATE TABLE product(id INTEGER PRIMARY KEY, title TEXT UNIQUE, price REAL CHECK (price > 0));
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer REFERENCES customer, product REFERENCES product,
                  day TEXT, amount INTEGER);
CREATE TABLE stock(product INTEGER PRIMARY KEY, sold INTEGER) WITHOUT ROWID;
CREATE TRIGGER count_sale AFTER INSERT ON sale BEGIN
  INSERT INTO stock VALUES (new.product, new.amount)
  ON CONFLICT DO UPDATE SET sold = sold + excluded.sold;
END;
PRAGMA foreign_keys = ON;

INSERT INTO customer
SELECT value, printf('%s %x', substr('AbeBeaCalDotEliFay', value % 6 * 3 + 1, 3), value * 40503),
       'city-' || (value * value % 23),
       json_object('age', 18 + value * 7 % 60, 'tags', json_array('t' || (value % 5), value % 11),
                   'address', json_object('zip', printf('%05d', value * 7919 % 100000)))
FROM generate_series(1, 150);
INSERT INTO product SELECT value, hex(value * 2654435761 % 999983), 0.5 + value * 37 % 900 / 7.0
FROM generate_series(1, 120);
INSERT INTO sale
SELECT value, 1 + value * value % 149, 1 + value * 7919 % 113,
       date('2020-01-01', '+' || (value * 31 % 700) || ' days'), 1 + value * 13 % 9
FROM generate_series(1, 750);
CREATE INDEX sale_by_customer ON sale(customer, day);
CREATE INDEX customer_by_age ON customer(profile ->> '$.age');
CREATE VIEW turnover AS
SELECT s.id, c.name, c.city, p.title, s.day, s.amount * p.price AS total
FROM sale s JOIN customer c ON c.id = s.customer JOIN product p ON p.id = s.product;
ANALYZE;

SELECT city, count(*), round(avg(total), 2), max(day) FROM turnover GROUP BY city HAVING count(*) > 5;
SELECT c.name, count(s.id) FROM customer c LEFT JOIN sale s ON s.customer = c.id AND s.amount > 6
GROUP BY c.id ORDER BY 2 DESC, 1 LIMIT 20;
SELECT count(*) FROM product p FULL JOIN stock ON stock.product = p.id WHERE sold IS NULL;
SELECT name FROM customer c WHERE NOT EXISTS (SELECT 1 FROM sale WHERE customer = c.id) LIMIT 40;
SELECT title FROM product WHERE id IN (SELECT product FROM sale WHERE day BETWEEN '2020-03' AND '2020-04')
EXCEPT SELECT title FROM product WHERE price > 100;
SELECT sum(place), max(running) FROM (
  SELECT rank() OVER (PARTITION BY city ORDER BY total DESC) AS place,
         sum(total) OVER (ORDER BY day ROWS BETWEEN 5 PRECEDING AND CURRENT ROW) AS running
  FROM turnover);
SELECT day, lag(amount) OVER w, ntile(4) OVER w, first_value(product) OVER w
FROM sale WHERE id % 4 = 0 WINDOW w AS (PARTITION BY customer ORDER BY day) LIMIT 200;
SELECT upper(name), replace(city, '-', ' '), instr(name, 'a'), trim(name, 'AB0'), quote(profile)
FROM customer WHERE name GLOB '*[a-c]?' OR city LIKE '%-1_';
SELECT strftime('%Y-%W', day), group_concat(DISTINCT amount), printf('%,.2f', total(amount) / 3)
FROM sale GROUP BY 1;
SELECT t.value, count(*) FROM customer, json_each(profile, '$.tags') t GROUP BY 1;
SELECT count(*), max(fullkey) FROM customer, json_tree(profile) WHERE type = 'text';
UPDATE customer SET profile = json_patch(json_set(profile, '$.age', profile ->> '$.age' + 1),
                                         '{"address": {"country": "X"}}') WHERE id % 2;
SELECT json_group_object(name, json(profile -> '$.address')) FROM customer WHERE profile ->> '$.age' > 60;
WITH RECURSIVE chain(n, path) AS (
  SELECT 27, '27' UNION ALL
  SELECT CASE n % 2 WHEN 0 THEN n / 2 ELSE 3 * n + 1 END, path || ',' || n FROM chain WHERE n > 1)
SELECT max(length(path)) FROM chain;
CREATE VIRTUAL TABLE search USING fts5(name, profile);
INSERT INTO search SELECT name, profile FROM customer;
SELECT highlight(search, 0, '[', ']') FROM search('abe OR t3') ORDER BY rank LIMIT 10;
SAVEPOINT before_deleting;
DELETE FROM sale WHERE amount < 3 RETURNING id % 7;
ROLLBACK TO before_deleting;
RELEASE before_deleting;
ALTER TABLE product ADD COLUMN band AS (CAST(price / 10 AS INTEGER));
ALTER TABLE sale RENAME COLUMN amount TO quantity;
SELECT band, min(price), sqrt(avg(price * price)) FROM product GROUP BY band;
PRAGMA integrity_check;
VACUUM;
