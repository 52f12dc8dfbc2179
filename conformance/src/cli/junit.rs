//! The JUnit report: a suite for each role, with a test for each vector and each generating engine.
//!
//! It keeps to Jenkins' `junit-10.xsd`, the strictest of its readers. GitLab shows only one test of
//! each name, so no two share one.

use std::io;

use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::{ElementWriter, Writer};

use super::markup::to_ascii;
use crate::base::{count, printable};
use crate::report::text::failure_text;
use crate::report::{CaseResult, Failure, Report, Status};

struct Test {
    name: String,
    seconds: f64,
    /// Absent for a pass.
    remark: Option<Remark>,
}

struct Remark {
    /// `failure`, `error` or `skipped`.
    tag: &'static str,
    message: String,
    text: String,
}

impl Test {
    fn new(name: &str, tag: &'static str, message: &str, text: &str) -> Self {
        // GitLab shows only the text, and other readers only the message.
        let text = if text.is_empty() {
            printable(message)
        } else {
            text.to_owned()
        };
        let remark = Remark {
            tag,
            message: message.to_owned(),
            text,
        };
        Self {
            name: name.to_owned(),
            seconds: 0.0,
            remark: Some(remark),
        }
    }
}

pub fn render(report: &Report) -> String {
    let mut suites: Vec<(&str, Vec<Test>)> = report
        .roles
        .iter()
        .map(|role| (role.name, role_tests(role.name, report)))
        .collect();
    let stale = report
        .stale
        .iter()
        .map(|problem| Test::new("entry", "failure", problem, ""));
    suites.push(("known-failures", stale.collect()));
    let mut verdict: Vec<Test> = report
        .obstacles()
        .iter()
        .map(|why| Test::new("inconclusive", "error", why, ""))
        .collect();
    verdict.extend(
        report
            .shortfalls
            .limits
            .iter()
            .map(|why| Test::new("limit", "skipped", why, "")),
    );
    suites.push(("verdict", verdict));
    let mut unchecked = Vec::new();
    for (reason, rules) in report.unchecked_by_reason() {
        let own = rules.iter().filter(|rule| report.concerned.contains(rule));
        unchecked.extend(own.map(|rule| Test::new(rule.id(), "skipped", &reason, "")));
    }
    suites.push(("unchecked-rules", unchecked));

    suites.retain(|(_, tests)| !tests.is_empty());
    for (_, tests) in &mut suites {
        number_namesakes(tests);
    }
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    write_suites(&mut xml, report, &suites).expect("a Vec takes any write");
    to_ascii(&String::from_utf8_lossy(&xml.into_inner()))
}

type Xml = Writer<Vec<u8>>;

fn element<'a>(
    xml: &'a mut Xml,
    tag: &'a str,
    attributes: &[(&str, String)],
) -> ElementWriter<'a, Vec<u8>> {
    let attributes = attributes
        .iter()
        .map(|(name, value)| (*name, value.as_str()));
    xml.create_element(tag).with_attributes(attributes)
}

fn totals(name: &str, tests: &[&Test], seconds: f64) -> [(&'static str, String); 6] {
    let tagged = |tag| {
        let remarks = tests.iter().flat_map(|test| &test.remark);
        remarks
            .filter(|remark| remark.tag == tag)
            .count()
            .to_string()
    };
    [
        ("name", name.to_owned()),
        ("tests", tests.len().to_string()),
        ("failures", tagged("failure")),
        ("errors", tagged("error")),
        ("time", format!("{seconds:.3}")),
        ("skipped", tagged("skipped")),
    ]
}

fn write_suites(xml: &mut Xml, report: &Report, suites: &[(&str, Vec<Test>)]) -> io::Result<()> {
    // With no encoding declared, it stays valid when PowerShell's `>` turns it into UTF-16.
    xml.write_event(Event::Decl(BytesDecl::new("1.0", None, None)))?;
    let all: Vec<&Test> = suites.iter().flat_map(|(_, tests)| tests).collect();
    let [allowed @ .., _skipped] = totals(&report.name, &all, report.seconds);
    element(xml, "testsuites", &allowed).write_inner_content(|xml| {
        for (name, tests) in suites {
            let seconds = tests.iter().fold(0.0, |sum, test| sum + test.seconds);
            let totals = totals(name, &Vec::from_iter(tests), seconds);
            let suite = element(xml, "testsuite", &totals);
            suite.write_inner_content(|xml| write_tests(xml, name, tests, report.seed))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_tests(xml: &mut Xml, suite: &str, tests: &[Test], seed: u64) -> io::Result<()> {
    let seed = [("name", "seed".to_owned()), ("value", seed.to_string())];
    let property = |xml: &mut Xml| element(xml, "property", &seed).write_empty().map(drop);
    element(xml, "properties", &[]).write_inner_content(property)?;
    for Test {
        name,
        seconds,
        remark,
    } in tests
    {
        let attributes = [
            ("classname", suite.to_owned()),
            ("name", printable(name)),
            ("time", format!("{seconds:.3}")),
        ];
        let case = element(xml, "testcase", &attributes);
        match remark {
            None => case.write_empty()?,
            Some(Remark { tag, message, text }) => case.write_inner_content(|xml| {
                let remark = element(xml, tag, &[("message", printable(message))]);
                remark
                    .write_text_content(BytesText::new(text.trim_end()))
                    .map(drop)
            })?,
        };
    }
    Ok(())
}

fn role_tests(role: &str, report: &Report) -> Vec<Test> {
    let failures: Vec<&Failure> = report
        .failures
        .iter()
        .filter(|failure| failure.role == role)
        .collect();
    let mut is_shown = vec![false; failures.len()];
    let mut tests = Vec::new();
    for CaseResult {
        id,
        cases,
        seconds,
        status,
        ..
    } in report.cases.iter().filter(|case| case.role == role)
    {
        let test = match status {
            Status::Passed => Test {
                name: id.clone(),
                seconds: 0.0,
                remark: None,
            },
            Status::Skipped(reason) => Test::new(id, "skipped", reason, ""),
            Status::Known(reason) => {
                Test::new(id, "skipped", &format!("known to fail: {reason}"), "")
            }
            Status::Failed(rule) => {
                let group = format!("{id}/");
                let is_here = |failure: &&Failure| {
                    failure.violation.rule == *rule
                        && failure
                            .case_ids
                            .iter()
                            .any(|case| case == id || case.starts_with(&group))
                };
                let mut text = String::new();
                if let Some(index) = failures.iter().position(is_here) {
                    (is_shown[index], text) = (true, failure_text(failures[index]));
                }
                let scope = if *cases > 1 {
                    format!(", among {}", count(*cases, "case"))
                } else {
                    String::new()
                };
                Test::new(id, "failure", &format!("{rule}{scope}"), &text)
            }
        };
        tests.push(Test {
            seconds: *seconds,
            ..test
        });
    }
    // An engine's test shows one failure, so any other that only it found gets a test of its own.
    let failures = failures.iter();
    for (failure, _) in failures.zip(is_shown).filter(|&(_, is_shown)| !is_shown) {
        tests.push(Test::new(
            &failure.case,
            "failure",
            failure.violation.rule.id(),
            &failure_text(failure),
        ));
    }
    tests
}

fn number_namesakes(tests: &mut [Test]) {
    let mut seen = std::collections::HashMap::new();
    for test in tests {
        let times = seen.entry(test.name.clone()).or_insert(0);
        *times += 1;
        if *times > 1 {
            test.name += &format!(" ({times})");
        }
    }
}
