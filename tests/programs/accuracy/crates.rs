// SPDX-License-Identifier: GPL-2.0-only
// Uses the json, semver and miniz_oxide crates.
use miniz_oxide::{deflate, inflate};

const DOCUMENTS: [&str; 4] = [
    r#"{"name": "caf\u00e9 \ud83d\ude00", "list": [1, -2, 3.25e-7, true, null, [], {}],
        "big": 18446744073709551615, "nested": {"a": {"c": "tab\t"}, "pi": 3.14159}}"#,
    "[1, 2, 70000, -40000, 0.5, \"x\", false]",
    "{\"open\": [1, 2",
    "[1, tru]",
];

fn documents() -> String {
    let mut out = String::new();
    for text in DOCUMENTS {
        match json::parse(text) {
            Ok(mut value) => {
                out += &value.pretty(2);
                if value.is_object() {
                    value["more"] = value.remove("list");
                }
                out += &format!("{} {}", value.dump(), value == value.clone());
            }
            Err(error) => out += &error.to_string(),
        }
    }
    out
}

fn versions() -> String {
    let mut out = String::new();
    for wanted in [">=1.2, <2", "~1.4.0-beta.2", "^0.3", "1.*", "=2.0.0", ">= x"] {
        for version in ["1.4.0-beta.11+build.5", "0.3.9", "2.0.0", "1.02.3"] {
            out += &match (semver::VersionReq::parse(wanted), semver::Version::parse(version)) {
                (Ok(a), Ok(b)) => format!("{} {} {}", a, b, a.matches(&b)),
                (Err(error), _) | (_, Err(error)) => error.to_string(),
            };
        }
    }
    out
}

fn main() {
    let text = (documents() + &versions()).repeat(3);
    for level in [0, 1, 6] {
        let packed = deflate::compress_to_vec_zlib(text.as_bytes(), level);
        assert_eq!(inflate::decompress_to_vec_zlib(&packed).unwrap(), text.as_bytes());
        assert!(inflate::decompress_to_vec_zlib(&packed[..40]).is_err());
    }
}
