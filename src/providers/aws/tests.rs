use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::{HeaderMap, StatusCode};
use serde_json::{Map, json};

use super::groups::{GroupMember, ScalingGroup};
use super::identity::SecretLogin;
use super::instances::Instance;
use super::signing::{AccessKeys, Signer};
use super::*;
use crate::providers::Credentials;
use crate::providers::api::{Call, Reply};

/// `get-vanilla` of AWS's Signature Version 4 test suite.
#[tokio::test]
async fn the_published_example_is_signed_alike() {
    let secret = "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY".to_owned();
    let keys = AccessKeys { id: "AKIDEXAMPLE".to_owned(), secret, session_token: None };
    let call = Call::get("https://example.amazonaws.com/".parse().unwrap());
    let now = "2015-08-30T12:36:00Z".parse().unwrap();
    let signer = Signer { keys: &keys, region: "us-east-1", service: "service", now };
    let headers = BTreeMap::from_iter(signer.sign(call).await.unwrap().headers);
    assert_eq!(
        headers["authorization"],
        "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, \
         SignedHeaders=host;x-amz-date, \
         Signature=5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"
    );
}

#[test]
fn a_region_chooses_only_among_the_hosts_of_aws() {
    let url = |region, uses_fips| Region::new(region, uses_fips, None).and_then(|r| r.url("ec2"));
    for (region, uses_fips, host) in [
        ("eu-west-1", false, "ec2.eu-west-1.amazonaws.com"),
        ("cn-north-1", false, "ec2.cn-north-1.amazonaws.com.cn"),
        ("eusc-de-east-1", false, "ec2.eusc-de-east-1.amazonaws.eu"),
        ("eu-isoe-west-1", false, "ec2.eu-isoe-west-1.cloud.adc-e.uk"),
        ("us-iso-east-1", false, "ec2.us-iso-east-1.c2s.ic.gov"),
        ("us-isob-east-1", false, "ec2.us-isob-east-1.sc2s.sgov.gov"),
        ("us-isof-east-1", false, "ec2.us-isof-east-1.csp.hci.ic.gov"),
        ("us-east-1", true, "ec2-fips.us-east-1.amazonaws.com"),
        ("us-gov-west-1", true, "ec2.us-gov-west-1.amazonaws.com"),
    ] {
        assert_eq!(url(region, uses_fips).unwrap().as_str(), format!("https://{host}/"));
    }
    assert!(url("example.test/", false).is_err() && url("", false).is_err());
}

/// The signature is what botocore makes of the same input.
#[tokio::test]
async fn an_eks_token_is_signed_as_the_sdk_signs_it() {
    let keys =
        AccessKeys { id: "id".into(), secret: "key".into(), session_token: Some("a/b+c=".into()) };
    let (sts, now) =
        ("https://sts.eu-west-1.amazonaws.com", "2027-01-04T07:00:00Z".parse().unwrap());
    let signer = Signer { keys: &keys, region: "eu-west-1", service: "sts", now };
    let url = signer.presign_for_eks(&sts.parse().unwrap(), "dev").await.unwrap().to_string();
    assert!(url.starts_with(&format!("{sts}/?Action=GetCallerIdentity&")), "{url}");
    assert!(
        url.ends_with(
            "&X-Amz-Signature=5be82fdef8147bc52cd504de24b694e3aeb9a4ea92c4b97a63c3e5b74158ffac"
        ),
        "{url}"
    );
}

#[test]
fn a_secret_holds_plain_keys_or_a_config_file() {
    let read = |values: &[(&str, &str)]| {
        let data = values.iter().map(|(k, v)| ((*k).to_owned(), json!(BASE64_STANDARD.encode(v))));
        let secret = json!({"metadata": {"name": "s"}, "data": Map::from_iter(data)});
        match SecretLogin::read(&Credentials::of(&secret).unwrap()) {
            Ok(SecretLogin { keys: k, role }) => format!(
                "{} {} {:?} {}",
                k.id,
                k.secret,
                k.session_token,
                role.unwrap_or_default().role_arn
            )
            .trim_end()
            .to_owned(),
            Err(fault) => fault.to_string(),
        }
    };
    let (id, key) = (("aws_access_key_id", "id\n"), ("aws_secret_access_key", "key"));
    assert_eq!(read(&[id, key]), "id key None");
    assert_eq!(read(&[id]), "Secret s has no key aws_secret_access_key");
    let file = "[profile default] # ours\r\nAWS_ACCESS_KEY_ID=a ; old\r\naws_secret_access_key = b\r\n\
                # role_arn = r\r\naws_session_token = c==\r\n[other]\r\naws_access_key_id = x\r\n";
    assert_eq!(read(&[id, key, ("aws_config", file)]), r#"a b Some("c==")"#);
    let chain = "[default]\nrole_arn=r\nsource_profile=s\n[profile s]\naws_access_key_id=a\naws_secret_access_key=b";
    assert_eq!(read(&[("aws_config", chain)]), "a b None r");
    for (file, complaint) in [
        ("[default]\nCredential_Process = helper", "sets credential_process"),
        (&format!("{chain}\nrole_arn = q"), "sets role_arn in its source profile"),
        ("[default]\nrole_arn = r\nweb_identity_token_file = /token", "no key aws_access_key_id"),
        ("[other]\naws_access_key_id = x", "no key aws_access_key_id in the default profile"),
    ] {
        assert!(read(&[id, key, ("aws_config", file)]).contains(complaint), "{file}");
    }
}

#[test]
fn errors_are_classed_by_code_and_their_text_is_dropped() {
    for (status, code, class) in [
        (401, "AuthFailure", "Credentials"),
        (403, "InvalidClientTokenId", "Credentials"),
        (403, "UnauthorizedOperation", "Forbidden"),
        (400, "Throttling", "Unavailable"),
        (500, "ResourceContention", "Unavailable"),
        (500, "InsufficientInstanceCapacity", "Refused"),
        (400, "InvalidInstanceID.NotFound", "Refused"),
    ] {
        let body = format!("<Error><Code>{code}</Code><Message>arn:aws</Message></Error>").into();
        let reply = Reply {
            status: StatusCode::from_u16(status).unwrap(),
            headers: HeaderMap::new(),
            body,
        };
        let fault = format!("{:?}", query::diagnose(&reply).unwrap());
        assert!(
            fault.starts_with(&format!("{class}(\"{code}")) && !fault.contains("arn"),
            "{fault}"
        );
    }
}

#[tokio::test]
async fn one_bad_instance_does_not_hold_up_its_batch() {
    let ids: Vec<_> = (0..120).map(|n| format!("i-{n}")).collect();
    let ids: Vec<_> = ids.iter().map(String::as_str).collect();
    let (fault, taken) = (Fault::Refused("no".to_owned()), std::cell::Cell::new(0));
    let refusals = instances::in_batches(&ids, |batch| {
        assert!(batch.len() <= 50);
        let outcome = if batch.contains(&"i-57") { Err(fault.clone()) } else { Ok(batch.len()) };
        std::future::ready(outcome.map(|count| taken.set(taken.get() + count)))
    });
    assert_eq!(refusals.await, Refusal::of_all(["i-57"], &fault));
    assert_eq!(taken.get(), 119);
}

fn describe(
    instances: &[Instance],
    groups: &[ScalingGroup],
    terminates_spot: bool,
) -> Vec<Machine> {
    let now = Timestamp::from_second(3600).unwrap();
    Survey { instances, groups, terminates_spot, now }.machines()
}

fn instance(id: &str, state: &str) -> Instance {
    Instance { id: id.to_owned(), state: state.to_owned(), ..Instance::default() }
}

#[test]
fn states_are_translated_and_the_terminated_left_out() {
    let states =
        ["running", "stopped", "pending", "stopping", "new", "shutting-down", "terminated"];
    let machines = describe(&states.map(|state| instance("i", state)), &[], false);
    let expected =
        [State::Running, State::Stopped, State::InTransit, State::InTransit, State::Unknown];
    assert_eq!(Vec::from_iter(machines.iter().map(|machine| machine.state)), expected);
}

#[test]
fn a_local_root_cannot_be_stopped_and_a_failed_start_is_named() {
    let stopped_by =
        |code: &str| Instance { reason: Some(code.to_owned()), ..instance("i", "stopped") };
    let instances = [
        Instance { has_local_root: true, ..instance("i", "running") },
        stopped_by("Client.UserInitiatedShutdown"),
        stopped_by("Server.InternalError"),
    ];
    let machines = describe(&instances, &[], true);
    assert_eq!(machines[0].unstoppable.as_deref(), Some("its root volume is an instance store"));
    assert_eq!((&machines[1].unstoppable, &machines[1].trouble), (&None, &None));
    assert_eq!(machines[2].trouble.as_deref(), Some("stopped by Server.InternalError"));
}

#[test]
fn spot_is_terminated_only_when_the_rest_has_stopped() {
    for (other, stop_by) in [("stopping", StopBy::Waiting), ("stopped", StopBy::Terminating)] {
        let instances =
            [Instance { is_spot: true, ..instance("a", "running") }, instance("b", other)];
        assert_eq!(Handle::of(&describe(&instances, &[], true)[0]).stop_by, stop_by);
    }
}

#[test]
fn a_group_is_restored_only_when_all_of_its_members_run() {
    let groups = [ScalingGroup {
        name: "g".to_owned(),
        members: ["a", "b"]
            .map(|id| GroupMember { id: id.to_owned(), ..GroupMember::default() })
            .into(),
        suspended_by_us: Some(vec!["Launch".to_owned()]),
        ..ScalingGroup::default()
    }];
    let machines = |a, b| {
        let states = [("a", a), ("b", b), ("warm", "stopped")];
        let member = |(id, state)| Instance { group: Some("g".to_owned()), ..instance(id, state) };
        describe(&states.map(member), &groups, false)
    };
    let waking = machines("running", "pending");
    assert_eq!((waking[0].state, waking[2].state), (State::Halfway, State::KeptOff));
    assert_eq!(Handle::of(&waking[0]).awake_members, None);
    assert_eq!(Handle::of(&machines("running", "running")[0]).awake_members.unwrap(), ["a", "b"]);
    let stand_in = machines("terminated", "terminated").pop().unwrap();
    assert_eq!((stand_in.name.as_str(), stand_in.state), ("g", State::Stopped));
}

#[test]
fn an_instance_store_is_known_by_the_type_and_an_instance_by_its_id() {
    let of_type = |name: &str| {
        let typed = Instance { instance_type: name.to_owned(), ..instance("i-1", "running") };
        describe(&[typed], &[], false).remove(0)
    };
    for name in ["m5d.large", "c6gd.metal", "g4dn.xlarge", "i3en.large", "im4gn.large", "g5.xlarge"]
    {
        assert!(of_type(name).has_local_disks, "{name}");
    }
    for name in ["m5.large", "c7i-flex.large", "inf2.xlarge", "g5g.xlarge", "hpc6a.48xlarge", ""] {
        assert!(!of_type(name).has_local_disks, "{name}");
    }
    assert_eq!(of_type("").identity.keys, ["aws i-1"]);
}

#[test]
fn a_group_behind_a_load_balancer_is_restored_only_when_its_members_have_had_time_to_boot() {
    let groups = [ScalingGroup {
        name: "g".to_owned(),
        members: vec![GroupMember { id: "a".to_owned(), ..GroupMember::default() }],
        suspended_by_us: Some(vec!["HealthCheck".to_owned()]),
        boot_time: Some(jiff::SignedDuration::from_mins(5)),
        ..ScalingGroup::default()
    }];
    for (started, is_due) in [(3301, false), (3300, true)] {
        let started = Timestamp::from_second(started).ok();
        let member = Instance { group: Some("g".to_owned()), started, ..instance("a", "running") };
        let machine = describe(&[member], &groups, false).remove(0);
        assert!(machine.awaits_health && machine.state == State::Halfway);
        assert_eq!(Handle::of(&machine).awake_members.is_some(), is_due);
    }
}
