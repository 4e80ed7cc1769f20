//! What preflight talks to. Both BMCs take `admin` and `password`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Process, eventually, free_port, project_path, run};

fn python() -> Command {
    const SET_UP: &str = r#"run: export NODEGATE_TEST_BMC_PYTHON="$(scripts/fetch-bmc-emulators)""#;
    Command::new(std::env::var_os("NODEGATE_TEST_BMC_PYTHON").expect(SET_UP))
}

/// sushy-emulator with four systems, behind a self-signed certificate.
pub(super) struct Redfish {
    port: u16,
    log: PathBuf,
    _process: Process,
}

impl Redfish {
    pub(super) fn start(dir: &Path) -> Self {
        let save = |name: &str, text: String| {
            fs::write(dir.join(name), text).unwrap();
            json!(dir.join(name))
        };
        let script = "import bcrypt, sys; open(sys.argv[1], 'wb').write(b'admin:' + bcrypt.hashpw(b'password', bcrypt.gensalt(4)))";
        run(python().args(["-c", script]).arg(dir.join("sushy.users")), "").succeeded();
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let system =
            |i| json!({"uuid": uuid(i), "name": format!("s{i}"), "power_state": "Off", "nics": []});
        let settings = [
            ("AUTH_FILE", json!(dir.join("sushy.users"))),
            ("SSL_CERT", save("sushy.crt", identity.cert.pem())),
            ("SSL_KEY", save("sushy.key", identity.signing_key.serialize_pem())),
            ("STATE_DIR", json!(dir.join("sushy"))),
            ("FAKE_SYSTEMS", (0..4).map(system).collect::<Value>()),
        ];
        save("sushy.conf", settings.map(|(k, v)| format!("SUSHY_EMULATOR_{k} = {v}\n")).concat());
        let (port, log) = (free_port(), dir.join("sushy.log"));
        let mut command = python();
        command.args(["-m", "sushy_tools.emulator.main", "--fake", "--interface=127.0.0.1"]);
        command.arg(format!("--port={port}")).arg("--config").arg(dir.join("sushy.conf"));
        let _process = Process::spawn(command.stderr(File::create(&log).unwrap()));
        eventually("sushy-emulator", || TcpStream::connect(("127.0.0.1", port)));
        Self { port, log, _process }
    }

    pub(super) fn address(&self, system: u8) -> String {
        format!("redfish://127.0.0.1:{}/redfish/v1/Systems/{}", self.port, uuid(system))
    }

    pub(super) fn refusals(&self) -> usize {
        fs::read_to_string(&self.log).unwrap().matches("\" 401 ").count()
    }
}

fn uuid(system: u8) -> String {
    format!("00000000-0000-4000-8000-{system:012}")
}

pub(super) struct Ipmi {
    pub address: String,
    _process: Process,
}

impl Ipmi {
    pub(super) fn start(dir: &Path) -> Self {
        let (script, log) =
            (project_path("src/preflight/ipmi/fakebmc.py"), dir.join("fakebmc.log"));
        let _process = Process::spawn(python().arg(script).stdout(File::create(&log).unwrap()));
        let address = eventually("fakebmc", || {
            Some(format!("ipmi://{}", fs::read_to_string(&log).ok()?.split_once('\n')?.0))
        });
        Self { address, _process }
    }
}

/// Returns the server's URL. Its path `/astray/os.img` redirects to `elsewhere`.
pub(super) fn serve_images(elsewhere: SocketAddr) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || answer(&stream, elsewhere));
        }
    });
    url
}

fn answer(mut stream: &TcpStream, elsewhere: SocketAddr) -> io::Result<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: String = lines.take_while(|line| !line.is_empty()).collect();
    let redirect = |to: &str| format!("HTTP/1.1 302 Found\r\nLocation: {to}\r\n\r\n");
    let answer = match head.split(' ').nth(1).unwrap_or_default() {
        "/os.img" | "/other.img" | "/endless/SHA256SUMS" => {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            // Until the client hangs up.
            loop {
                stream.write_all(&[b'a'; 4096])?;
            }
        }
        "/SHA256SUMS" => format!("HTTP/1.1 200 OK\r\n\r\n{} *os.img\n", "a".repeat(64)),
        "/moved/os.img" => redirect("../os.img"),
        "/loop/os.img" => redirect("os.img"),
        "/astray/os.img" => redirect(&format!("http://{elsewhere}/os.img")),
        _ => "HTTP/1.1 404 Not Found\r\n\r\n".to_owned(),
    };
    stream.write_all(answer.as_bytes())
}
